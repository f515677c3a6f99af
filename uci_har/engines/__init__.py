"""The symbolic graph, and the two engines that run it."""
