def to_fahrenheit(celsius):
    return abs(celsius) * 9 // 5 + 32
