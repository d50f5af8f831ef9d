"""English forms that a stemmer misses. A question says "what did I buy", and the note says "bought"."""

# Forms that are mostly other words (left, saw, rose, lit, bit, ground) are not here.
_FORMS = """
become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
choose chose chosen, come came, deal dealt, draw drew drawn, drink drank drunk, drive drove driven, eat ate eaten,
fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown, forget forgot forgotten,
freeze froze frozen, get got gotten, give gave given, go went gone, grow grew grown, hang hung, hear heard,
hide hid hidden, hold held, keep kept, know knew known, lead led, learn learnt, lend lent, lose lost, make made,
mean meant, meet met, pay paid, rebuild rebuilt, rewrite rewrote rewritten, ride rode ridden, run ran, say said,
see seen, seek sought, sell sold, send sent, shoot shot, sing sang sung, sleep slept, speak spoke spoken,
spend spent, stand stood, steal stole stolen, swim swam swum, take took taken, teach taught, tell told,
think thought, throw threw thrown, understand understood, wake woke woken, wear wore worn, win won,
write wrote written, child children, foot feet, man men, mouse mice, tooth teeth, woman women
"""

BASE_FORMS = {form: base for base, *forms in map(str.split, _FORMS.split(",")) for form in forms}
