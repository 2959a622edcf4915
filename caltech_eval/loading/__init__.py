"""From a path to boxes. Readers report what a file declares; this package settles the rest.

Each open point is settled by the first of these that can:

1. the user's option;
2. what the file or its format declares;
3. elimination, over every row of every file;
4. for detections, the reading that fits the ground truth decisively best, or else the default.

If none can, the run stops and lists the readings. Each choice is kept as a `Decision`.
"""
