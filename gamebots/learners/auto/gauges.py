"""The running figures that `auto` keeps beside its weights, as indices into one tensor."""

(
    UPDATES,
    VALUE_MEAN,
    VALUE_SQUARE,
    VALUE_SPREAD,  # the critic's outputs are in these units, about VALUE_MEAN
    REWARD_SQUARE,
    SLOPE_SQUARE,  # of the critic, along the continuous actions
    ACTION_SQUARE,  # of the actor's continuous actions, in [-1, 1]
    OPTION_GAP,  # how far an option's value is below the best one's
    TERMINATIONS,
    CONTRAST,  # the variance of values, over the mean square of rewards
    HEED,  # how much of a lesson is going on, from 0 to 1
    ANCHORED,  # 1 once the anchors hold what the bot inherited
) = range(12)
COUNT = 12

MEMORY = 0.02  # the share of a running figure that each batch replaces
