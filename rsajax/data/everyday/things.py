"""Things of a well-known color that the survey seldom names. The list is model-written."""

_THINGS = """
fcfcfc snow, milk, paper, chalk, cotton, salt, sugar, cloud, ghost, wedding dress, polar bear
f3eee0 pearl, bone, vanilla, linen, porcelain, coconut, rice
0c0c0e coal, ink, soot, tar, ebony, onyx, jet black, pitch black, raven, crow, night, licorice
3a3d40 graphite, asphalt, pencil lead
909090 ash, smoke, concrete, cement, elephant, pewter, fog, rock, mouse, iron, storm cloud
d0d2d4 platinum, aluminum, chrome, mist, dove
d81818 fire truck, stop sign, poppy, ladybug, chili, ketchup, cardinal, lobster, santa
780c1c garnet, oxblood, beet, pomegranate, red wine, bordeaux
f05010 fire, flame, lava, paprika
f58518 carrot, tiger, basketball, goldfish, clementine, traffic cone, marmalade, cheddar, sunset
fbe020 sun, sunshine, corn, daffodil, taxi, egg yolk, buttercup, pineapple, school bus, cheese
dca828 honey, brass, curry, turmeric
e6d3a3 straw, champagne, oatmeal, biscuit, almond, beach, desert, blond, latte
a5763e cardboard, toffee, cinnamon, peanut butter, toast, oak, ginger
5a3818 wood, bark, walnut, soil, espresso, bear, tree trunk
3c9c30 lawn, clover, frog, lettuce, meadow, cucumber, lizard, plant, leaves
1e5424 spinach, broccoli, ivy, fir, kale, christmas tree
5d6636 army, camo, camouflage, pickle, swamp, cactus
c8f020 tennis ball, highlighter
2c80d0 water, lake, smurf, bluebird
40d0e0 swimming pool, lagoon, caribbean
3c5c90 jeans, blue jeans
0c1440 night sky, deep sea
f890b0 flamingo, pig, piglet, cotton candy, barbie, cherry blossom, ballet slipper, peony
582878 grapes, blackberry, grape juice
d8bfd8 thistle
7fffd4 aquamarine
deb887 burlywood
dcdcdc gainsboro
b22222 firebrick
"""

# Each name's color, as hex digits.
THINGS = {name: line[:6] for line in _THINGS.strip().splitlines() for name in line[7:].split(", ")}
