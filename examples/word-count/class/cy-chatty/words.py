def count(text):
    counts = {}
    for word in text.lower().split():
        counts[word] = counts.get(word, 0) + 1
    print("so far:", counts)
    return counts


def commonest(text):
    counts = count(text)
    return max(sorted(counts), key=counts.get, default=None)
