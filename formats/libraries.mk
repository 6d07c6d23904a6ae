# zlib unpacks a piece at a time; libdeflate does a small file at once, and faster.
LIBS_formats += -ldeflate
