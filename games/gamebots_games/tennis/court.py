"""Measures, in metres and seconds.

x runs across the court, y along it from the net, and z up. Seat 0 stands at negative y. A player's own
frame is the court's, turned so that they face positive y: multiply x and y by their `facing`.
"""

FRAME_RATE = 60
FRAME = 1 / FRAME_RATE
FRAMES_PER_DECISION = 4

HALF_LENGTH = 11.885
HALF_WIDTH = 4.115
DOUBLES_HALF_WIDTH = 5.485
SERVICE_LINE = 6.4
NET_HEIGHT = 0.914
POST_HEIGHT = 1.07
POST_X = 6.4
BALL_RADIUS = 0.033

# How far a player may run from the middle of the court, and how close to the net.
ROOM_X = 7.5
ROOM_Y = 15.5
NET_GAP = 0.8
READY_DEPTH = 12.3

RUN_SPEED = 4.9
ACCELERATION = 20.0
REACH = 1.15
REACH_HEIGHT = 2.8
SERVE_HEIGHT = 2.7
TOSS_FRAMES = 48
FOLLOW_THROUGH_FRAMES = 18  # after a stroke, in which a player cannot get going
