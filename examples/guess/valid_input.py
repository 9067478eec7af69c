assert 1 <= int(input()) <= 1000
