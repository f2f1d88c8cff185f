"""What each command prints, given its result. The modules mirror facecaffe.api.

They import result classes for type checking only, so that no command loads another's libraries.
"""
