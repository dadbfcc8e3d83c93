"""Small tanh networks on the patches of a quadtree, trained by Gauss–Newton. `auto` uses them for forward flows.

`trainer` trains them, with torch. `network` evaluates them, with NumPy alone.
"""
