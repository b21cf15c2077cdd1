"""Python that calls Cython, which calls Python."""
