"""The checks of check_net, for one prototxt or for a whole project."""
