from collections import Counter


def count(text):
    return dict(Counter(text.lower().split()))


def commonest(text):
    counts = count(text)
    return min(counts, key=lambda word: (-counts[word], word), default=None)
