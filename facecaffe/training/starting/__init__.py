"""For a first try: the demo, and the check of a Caffe."""
