"""The public functions, one for each command.

A signature and its docstring are the only statement of a command's options, defaults and help:
the flags, the reference pages and the type stub are all made from them. These modules import
their libraries inside the functions, so that --help is quick.
"""
