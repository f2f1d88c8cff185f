"""The means by which a face can be aligned, best first, as alignment.csv names them."""

DETECTED = "detected"
FIVE_POINTS = "five given points"
THREE_POINTS = "three given points"
BOX = "given box"
CENTRE = "centre crop"
METHODS = (DETECTED, FIVE_POINTS, THREE_POINTS, BOX, CENTRE)

# In the place of a method, these say why there is no face. A frame may also have a face's problem.
UNREADABLE = "unreadable"
NO_FACE = "no face"
SOMEBODY_ELSE = "somebody else"

# Which of a photo's faces is taken. The main one is chosen by size as well as place.
MAIN_FACE = "main"
CENTRAL_FACE = "central"
LARGEST_FACE = "largest"
USUAL_FACE = MAIN_FACE
USUAL_FRAME_RATE = 1.0  # Frames of a video for each second.
