"""Sentences to compare an exported model with its original on, where the user gives none."""

from spanwise.architecture import Architecture
from spanwise.doc import Doc

_SENTENCES = {
    "words": """\
Book a table for six at a Lebanese restaurant in Toronto on Friday at 7:30 pm.
what flights leave from denver to boston before noon tomorrow
Play the latest album by Nina Simone and add it to my evening playlist.
The European Space Agency moved two launches from French Guiana to March 2031.
will it snow in northern Sweden next weekend
Shares of Siemens fell 3.2% in Frankfurt after the company cut its forecast.
Marie Curie was born in Warsaw, studied in Paris and won the Nobel Prize twice.
Patients with type 2 diabetes or cystic fibrosis were left out of the trial.
find me a 1970s comedy about a small town that refuses to pay its taxes
Set an alarm for half past six, and remind me to call the dentist on Monday.
She didn't think that the old bridge over the Danube would last another winter.
Real Madrid beat Bayern Munich 2-1 in front of 78,000 fans.
rate this novel four out of five stars
Thanks!
""",
    "characters": """\
南京长江大桥于1968年建成通车，全长四千多米。
鲁迅出生在浙江绍兴，后来到日本仙台学医。
明天下午三点我们在北京大学图书馆门口见面吧。
聯合國教科文組織的總部設在法國巴黎。
这家公司去年的销售额增长了12.5%，其中一半来自东南亚。
他曾任上海交通大学计算机系教授，现为中国科学院院士。
台北捷運每天的載客量超過兩百萬人次。
请帮我订一张周五从广州到成都的高铁票。
孙悟空是小说《西游记》里最受欢迎的人物。
研究人员用Python分析了黄河流域三十年来的降水数据。
外面下雨了，别忘了带伞。
谢谢！
""",
}


def samples(architecture: Architecture) -> list[Doc]:
    """A model that reads layout is for spaced text, and for Chinese too if it simplifies that."""
    text = _SENTENCES[architecture.units]
    if architecture.reads_words:
        text = _SENTENCES["words"] + text * architecture.simplify
    return [Doc(line) for line in text.splitlines()]
