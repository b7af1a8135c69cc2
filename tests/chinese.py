"""Chinese sentences that were made up for the tests, and model-labelled with ordinary words."""

from itertools import accumulate

from spanwise import Doc, Span

_LINES = """
我们 明天 下午 在 会议室 讨论 这个 问题 。
这 家 酒店 的 房间 很 干净 ， 服务员 也 非常 热情 。
请问 从 火车站 到 博物馆 怎么 走 ？
医生 建议 他 多 喝 水 ， 按时 吃 药 。
她 在 北京 的 一 家 银行 工作 了 五 年 。
手机 电池 不 耐用 ， 充电 的 时候 还 会 发热 。
记者 从 有关 部门 了解 到 ， 今年 粮食 产量 比 去年 增长 了 3.5% 。
老师 说 ： “ 你们 先 把 作业 交 上来 。 ”
政府 将 继续 支持 企业 开展 技术 创新 。
昨天 晚上 下 了 一 场 大雨 ， 路上 到处 都是 积水 。
孩子 们 喜欢 在 公园 里 放 风筝 。
如果 你 有 时间 ， 就 给 我 打 个 电话 吧 😊
這 本 小說 講述 了 一 位 年輕 畫家 的 故事 。
他們 決定 週末 開車 去 海邊 旅行 。
科学家 发现 ， 这种 植物 能够 在 干旱 的 环境 中 生长 。
我 用 iPhone 拍 了 200 张 照片 ， 都 存 在 电脑 里 。
"""


def sentences():
    for line in _LINES.strip().splitlines():
        words = line.split()
        ends = accumulate(map(len, words))
        pairs = zip(words, ends, strict=True)
        yield Doc(
            "".join(words), [Span(end - len(w), end, None, w, is_word=True) for w, end in pairs]
        )
