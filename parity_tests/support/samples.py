"""The content of a small vbb file, as objects for `write_vbb` and as text."""

VBB_OBJECTS = {
    29: [("person", (9, 9, 9, 9))],
    30: [("people", (1.5, 2, 3, 4)), ("person", (5, 6, 7, 8), (5, 6, 7, 4))],
    31: [],
    60: [("person?", (-1, 2, 3, 4))],
}
VBB_TEXT = """% vbb version=1.400000
nFrame=60 n=2
log=[]

-----------------------------------
lbl='person' str=29 end=30 hide=0
pos =[9 9 9 9; 5.500000 6 7 8; ]
posv=[0 0 0 0; 5 6 7 4; ]
occl=[0 1 ]
lock=[0 0 ]

-----------------------------------
lbl='people' str=60 end=60 hide=0
pos =[1 2 3 4; ]
posv=[0 0 0 0; ]
occl=[0 ]
lock=[0 ]
"""
