def to_fahrenheit(degrees):
    return 32 + 9 * degrees / 5
