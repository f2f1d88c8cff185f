"""Known people's faces, in a folder or in one file, and naming the faces of photos by them."""
