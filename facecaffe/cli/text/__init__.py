"""What each command prints, given its result. The modules mirror facecaffe.api."""
