from words import commonest, count


def test_letter_case():
    assert count("Echo ECHO\necho") == {"echo": 3}


def test_tie():
    assert commonest("pear apple pear apple") == "apple"


def test_no_word():
    assert commonest("  ") is None
