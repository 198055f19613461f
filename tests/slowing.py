"""Slowed copies of solutions."""

_WRAPPER = """

def _slow_down(names, depth=[0]):
    import functools, time, types

    def slowed(function):
        @functools.wraps(function)
        def call(*arguments, **keywords):
            if not depth[0]:
                {wait}
            depth[0] += 1
            try:
                return function(*arguments, **keywords)
            finally:
                depth[0] -= 1

        return call

    for name, value in list(names.items()):
        if getattr(value, "__module__", "") != __name__ or name.startswith("_"):
            continue
        if isinstance(value, types.FunctionType):
            names[name] = slowed(value)
        elif isinstance(value, type) and not hasattr(value, "__members__"):
            for member, method in list(vars(value).items()):
                if isinstance(method, types.FunctionType) and member != "__hash__":
                    setattr(value, member, slowed(method))


_slow_down(globals())
"""
SLEEP = "time.sleep(0.005)"
WORK = "[0 for end in [time.process_time() + 0.005] for _ in iter(lambda: time.process_time() > end, True)]"  # noqa: E501


def slowed(source, wait=SLEEP):
    """Each call into the module from outside it takes 5 ms longer."""
    return source + _WRAPPER.format(wait=wait).encode()
