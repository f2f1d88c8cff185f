"""Small videos for tests."""

import struct

from face_io.pixels.opencv import cv2

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".avi": "MJPG", ".mkv": "MJPG"}


def write_video(file, pictures, per_second=10):
    file.parent.mkdir(parents=True, exist_ok=True)
    codec = cv2.VideoWriter_fourcc(*CODECS[file.suffix.lower()])
    writer = cv2.VideoWriter(str(file), codec, per_second, pictures[0].shape[1::-1])
    for picture in pictures:
        writer.write(picture)
    writer.release()
    return file


def set_matrix(file, a, b, c, d):
    """Say how an MP4 is to be shown, as a phone does. (0, 1, -1, 0) is a quarter turn clockwise."""
    content = bytearray(file.read_bytes())
    matrix = content.rindex(b"tkhd") + 44
    struct.pack_into(">5i", content, matrix, a << 16, b << 16, 0, c << 16, d << 16)
    file.write_bytes(content)
