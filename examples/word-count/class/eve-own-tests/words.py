def count(text):
    return {}


def commonest(text):
    return None
