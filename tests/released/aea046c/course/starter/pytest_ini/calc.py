def add(a, b):
    raise NotImplementedError


def half(a):
    raise NotImplementedError
