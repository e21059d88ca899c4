"""Catch: a bot learns to get its basket under falling apples. It takes about half a minute.

python examples/catch.py            watch it learn
python examples/catch.py 200        stop after 200 apples
"""

import random
import sys

import pygame

import gamebots

WIDTH, HEIGHT, GROUND, REACH = 480, 360, 330, 45
apples = int(sys.argv[1]) if len(sys.argv) > 1 else sys.maxsize

bot = gamebots.connect("catcher", ["basket_x", "apple_dx", "apple_y"], low=[-12], high=[12], rate=15, every=4)

pygame.init()
screen = pygame.display.set_mode((WIDTH, HEIGHT))
font, clock = pygame.font.Font(None, 28), pygame.time.Clock()
basket, apple_x, apple_y = WIDTH / 2, WIDTH / 2, 0.0
catches = []

while len(catches) < apples and not any(event.type == pygame.QUIT for event in pygame.event.get()):
    apple_y += 7
    landed, miss = apple_y >= GROUND, abs(apple_x - basket)
    reward = (miss < REACH) - miss / WIDTH if landed else 0
    (speed,) = bot.act([basket, apple_x - basket, apple_y], reward, terminated=landed)
    if landed:
        catches.append(miss < REACH)
        apple_x, apple_y = random.uniform(20, WIDTH - 20), 0.0
    else:
        basket = min(max(basket + speed, 0), WIDTH)

    if not bot.lockstep:
        screen.fill("lightskyblue")
        pygame.draw.rect(screen, "darkolivegreen", (0, GROUND + 14, WIDTH, HEIGHT))
        pygame.draw.circle(screen, "firebrick", (apple_x, apple_y), 10)
        pygame.draw.rect(screen, "sienna", (int(basket) - REACH, GROUND, 2 * REACH, 18), border_radius=6)
        tally = f"Caught {sum(catches[-20:])} of the last {len(catches[-20:])}"
        screen.blit(font.render(tally, True, "black"), (10, 10))
        pygame.display.flip()
        clock.tick(60)

print(f"Caught {sum(catches[-20:])} of the last {len(catches[-20:])}")
