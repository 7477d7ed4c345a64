"""Lists the rows of a compiled dictionary."""


def starting_with(file, prefix):
    """Every surface that starts with the prefix, itself included, in code point order, with each row."""
    bases, checks = file._bases, file._checks
    root = file._walk(prefix)
    pending = [] if root is None else [(prefix.encode(), root)]
    while pending:
        key, node = pending.pop()
        if checks[node] == node and bases[node] < 0:
            first, count = divmod(-bases[node] - 1, 256)
            yield from ((key.decode(errors="replace"), file.token(first + nth)) for nth in range(count))
        children = [byte for byte, check in enumerate(checks[node + 1 : node + 257]) if check == node]
        pending += ((key + bytes([byte]), bases[node + 1 + byte]) for byte in reversed(children))
