"""The means by which a face can be aligned, best first, as alignment.csv names them."""

DETECTED = "detected"
FIVE_POINTS = "five given points"
THREE_POINTS = "three given points"
BOX = "given box"
CENTRE = "centre crop"
METHODS = (DETECTED, FIVE_POINTS, THREE_POINTS, BOX, CENTRE)

# Unless align_faces is told otherwise, this is how any command searches a photo.
USUAL_FACE = "central"
USUAL_MIN_SIZE = 20  # In pixels.
