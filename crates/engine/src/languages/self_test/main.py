for _ in range(100000):
    garbage = [0] * 100
print(input())
