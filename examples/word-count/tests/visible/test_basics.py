from words import commonest, count


def test_count():
    assert count("to be or not to be") == {"to": 2, "be": 2, "or": 1, "not": 1}


def test_commonest():
    assert commonest("one two two") == "two"
