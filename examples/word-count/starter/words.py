def count(text):
    """Maps each word, in lower case, to how often it occurs. White space separates words."""
    raise NotImplementedError


def commonest(text):
    """The most frequent word; of several, the first in the alphabet. None if there is no word."""
    raise NotImplementedError
