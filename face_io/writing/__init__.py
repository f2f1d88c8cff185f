"""Output that is whole or absent: files, folders of images, shards and results."""
