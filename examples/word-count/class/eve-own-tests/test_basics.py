def test_count():
    pass


def test_commonest():
    pass
