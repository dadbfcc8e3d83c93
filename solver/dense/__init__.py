"""One dense tanh network for the whole flow: the paper's method, and the one that fits observations."""
