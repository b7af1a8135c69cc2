"""The words that are never keywords. The list is model-written, and has no single characters."""

_CHINESE = """
我们 你们 他们 她们 它们 咱们 自己 大家 别人 人家 这个 那个 这些 那些 这种 那种 这样 那样 这么 那么
这里 那里 这儿 那儿 这次 此次 此外 其中 其他 其它 其余 什么 怎么 怎样 怎么样 如何 为何 为什么 哪里
哪个 哪些 多少 一个 一些 一种 一点 一下 一样 一切 所有 每个 各种 任何 某些 有些 有的 许多 很多
因为 所以 因此 因而 由于 于是 从而 但是 可是 不过 然而 虽然 尽管 即使 如果 假如 只要 只有 除非 无论
不管 而且 并且 以及 或者 还是 不但 不仅 甚至 然后 否则 同时 另外 为了 对于 关于 根据 按照 通过 随着
除了 作为 已经 曾经 正在 将要 一直 仍然 依然 非常 十分 比较 更加 几乎 也许 大概 其实 当然 确实 真的
就是 只是 还有 不是 没有 不会 不能 可以 能够 可能 应该 应当 必须 是否 的话 等等 而已 之前 之后 之间
之一 以前 以后 以上 以下 以来 时候
"""
_ENGLISH = """
about after all also am an and any are as at be because been but by can could did do does for from
had has have he her him his how if in into is it its may me more my no not of on one or our she
should so some than that the their them then there these they this those to us was we were what when
which who will with would you your
"""
STOP_WORDS = frozenset((_CHINESE + _ENGLISH).split())
