Dig deeper.
