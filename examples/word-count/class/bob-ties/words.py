def count(text):
    counts = {}
    for word in text.lower().split():
        counts[word] = counts.get(word, 0) + 1
    return counts


def commonest(text):
    counts = count(text)
    return max(counts, key=counts.get, default=None)
