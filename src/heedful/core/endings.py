"""How words inflect, far enough to know a glossary's term again and to offer a model its forms.

In each pattern the first ending is the dictionary form's, and - is none. Few irregular words are covered.
"""

_IBERIAN = "- s, r res, z zes, s ses, l les, n nes, z ces, ón ones, és eses, án anes, ín ines"
_NORWEGIAN = "- s en et er ene ens ets erne ne e t, e a en et er ene erne r n, el ler len lene"
_RUSSIAN = (
    "- а у ом ем е ы и ов ей ам ами ах, а ы и е у ой ей ам ами ах -, я и е ю ей ям ями ях ь й, о а у ом е ам ами ах -, "
    "ь я ю ем ём е и ей ью ям ями ях, е я ю ем и й ям ями ях а у, й я ю ем е и ев ям ями ях, ка ок ек, "
    "ок ка ку ком ке ки ков кам ками ках, ый ого ому ым ом ые ых ыми, ой ого ому ым ом ые ых ыми, "
    "ий его ого ему ому им ем ом ие их ими, ая ой ую ые ых ым ыми ие их им ими, ое ого ому ым ом ые ых ыми"
)
_UKRAINIAN = (
    "- а у ом ем і и ів ам ами ах ові, а и і у ою ею ам ами ах -, я і ї ю ею єю ям ями ях й, о а у ом і ам ами ах -, "
    "ь я ю ем і ів ей ям ями ях, ка ок ці, ий ого ому им і их ими, а ої ій их ими"
)
_CZECH_AND_SLOVAK = (
    "- u e ě a i y em om ů ov ům ech och ích ami ovi, a y e ě u ou ám ách ami -, o a u ě e em om ům ech y -, "
    "e i í ím ích emi, ek ku ky kem ků, ý ého ému ém ým í é ých ými, á é ou ej ých ým ými, í ím ích ími, ie ia iu ím í"
)
_SOUTH_SLAVIC = (
    "- a u om em i e ima ovi ove ova ov ih, a e i u o om ama ami ah, o a u om ima, e a u em ima, i og om e ih"
)
_SERBIAN = f"{_SOUTH_SLAVIC}, - а у ом ем и е има ови ове ова, а е и у ом ама, о а у ом има, е а у ем има"
_BULGARIAN = "- а ът от я и ите ове овете, а ата и ите, я ята и ите, о ото а ата, е ето та я ята"
_TURKIC = (
    "- ler lar leri ları lerin ların lere lara lerde larda lerden lardan lər ləri i ı u ü e a de da te ta den dan "
    "ten tan in ın un ün yi yı yu yü ye ya nin nın nun nün si sı su sü"
)
ENDINGS = {
    "af": "- s e",
    "ar": "- ات ان ين ون ا, ة ات تان تين",
    "az": _TURKIC,
    "be": _UKRAINIAN + ", - ы аў амі, а ы ай амі",
    "bg": _BULGARIAN,
    "bs": _SOUTH_SLAVIC,
    "ca": "- s os, a es, ca ques, ga gues, ó ons",
    "cs": _CZECH_AND_SLOVAK,
    "da": _NORWEGIAN,
    "de": "- e en er ern es s, e en, el eln, er ern, is isse issen isses, in innen, um en, a en, o en, us en",
    "el": "ος ου ο οι ων ους, ης η ες ών, ας α ες ων, α ας ες ων ατος ατα, η ης ες εις ων, ο ου α ων, ι ιού ια ιών",
    "en": (
        "- s, s ses, x xes, z zes, ch ches, sh shes, o oes, y ies, f ves, fe ves, man men, sis ses, ex ices, ix ices, "
        "child children, person people, foot feet, tooth teeth, goose geese, mouse mice, axis axes, quiz quizzes, "
        "terion teria, menon mena, terium teria, culum cula, ctrum ctra, dius dii, leus lei, ulus uli, ngus ngi, "
        "mula mulae, tenna tennae, corpus corpora"
    ),
    "es": _IBERIAN,
    "et": "- d t l s st le lt ga ks de te i u id it il is ist ile iga ide",
    "fa": "- ها های ان ات ی \u200cها \u200cهای",
    "fi": "- n t a ä ta tä ssa ssä sta stä lla llä lta ltä lle ksi na nä in it, i ia iä ien iin, nen sen set",
    "fr": "- s, au aux, eu eux, ou oux, al aux, ail aux",
    "gl": _IBERIAN + ", l is",
    "he": "- ים ות י, ה ות ת, ת ות, ן נים, ם מים, ץ צים, ך כים, ף פים",
    "hi": "- ें ों, ा े ों, ी ियाँ ियां ियों",
    "hr": _SOUTH_SLAVIC,
    "hu": "- k ok ek ök ak t ot et at ban ben ba be nak nek ra re on en hoz hez ból ből, a át ák ában, e ét ék ében",
    "id": "- nya",
    "is": "- s i ar ir um a inn ið in, ur s i ar ir um a -, a u ur um",
    "it": "o i, a e i, e i, co chi, go ghi, ca che, ga ghe, io i, cia ce, gia ge",
    "ko": "- 이 가 을 를 은 는 의 에 에서 로 으로 와 과 도 만 들 들이 들을 들은 들의",
    "lt": "as o ui ą u e ai ų ams us ais uose, is io iui į iu yje iai ių ius, a os ai ą oje ų as, ė ės ei ę e ių es",
    "lv": "s a am u ā i iem us os, is a im i ī u, a as ai u ā ām ās, e es ei i ē u ēm ēs",
    "mk": _BULGARIAN,
    "ms": "- nya",
    "nb": _NORWEGIAN,
    "nl": "- s en e, p ppen, t tten, k kken, l llen, n nnen, m mmen, f ven, s zen ssen, heid heden, ie ieën, um a",
    "nn": _NORWEGIAN + ", - ar ane",
    "no": _NORWEGIAN,
    "pl": (
        "- a u owi em iem ie y i e ów om ami ach, a y i ie ę ą e om ami ach -, o a u em ie om ami ach -, "
        "e a u em om ami ach, ek ka ku kiem ki ków, ka ce ek, ość ości ością, y ego emu ym e ych ymi, a ej ych ymi"
    ),
    "pt": "- s, r res, z zes, s ses, ês eses, ão ões ães, m ns, l is, el éis eis, ol óis, il is eis",
    "ro": "- i e ul ului ii ilor ele elor uri urile, ă a e i ei ii ele ile elor ilor, e ea i ii ile ilor, u ul i e",
    "ru": _RUSSIAN,
    "sk": _CZECH_AND_SLOVAK,
    "sl": _SOUTH_SLAVIC,
    "sr": _SERBIAN,
    "sv": "- s en et n t ar er r arna erna na ens ets a, a or orna, e ar arna, el lar larna",
    "tr": _TURKIC,
    "uk": _UKRAINIAN,
}
ADJECTIVE_ENDINGS = {"de": "- e en em er es, e en em er es, er e en em es, es e en em er"}  # for lower case
ONE_WORD_INFLECTS = {"az", "en", "hu", "id", "ms", "tr"}  # of a term of several, mostly the last
PLURAL_SIGNS = dict.fromkeys(["ca", "en", "es", "fr", "gl", "pt"], "s")  # that a model also reads on a foreign word
UMLAUTS = {"de": {"a": "ä", "o": "ö", "u": "ü", "au": "äu"}}  # of the stem's last such vowel
LOOK_INFLECTED = {"en": {"news", "does", "this", "lens", "goods", "means", "always", "besides", "lives", "leaves"}}
BEFORE_NOUNS = {"en": {"the", "a", "an", "my", "your", "his", "its", "our", "their", "every"}}

# A verb takes the pattern with the longest infinitive that fits it. The gerund comes second.
_PT_AR = "ar ando ado ada ados adas o a amos am ou aram ava avam ará arão aria ariam arem asse á"
_PT_ER = "er endo ido ida idos idas e emos em i eu eram ia iam erá erão eria eriam erem esse ê"
_PT_IR = "ir indo ido ida idos idas e imos em i iu iram ia iam irá irão iria iriam irem isse"
_ES_AR = "ar ando ado ada ados adas o as a amos an ó aron aba aban ará arán aría arían ara arlo arla arlos arlas arse"
_ES_ER = "er iendo ido ida idos idas es e emos en í ió ieron ía ían erá erán ería erían iera erlo erla erlos erlas erse"
_ES_IR = "ir iendo ido ida idos idas es e imos en í ió ieron ía ían irá irán iría irían iera irlo irla irlos irlas irse"


def _class(letters: str, usual: str, others: str) -> str:
    """The pattern for stems that end in those letters, which some forms spell in another way."""
    return " ".join([*(letters + ending for ending in usual.split()), others])


VERB_ENDINGS = {
    "es": [
        *(_class(a, _ES_AR, f"{b}é {b}e {b}es {b}en") for a, b in [("", ""), ("c", "qu"), ("g", "gu"), ("z", "c")]),
        *(_class(a, _ES_ER, f"{b}o {b}a {b}as {b}an") for a, b in [("", ""), ("c", "zc"), ("g", "j")]),
        *(_class(a, _ES_IR, f"{b}o {b}a {b}as {b}an") for a, b in [("", ""), ("c", "zc"), ("g", "j")]),
    ],
    "pt": [
        *(_class(a, _PT_AR, f"{b}ei {b}e {b}em") for a, b in [("", ""), ("c", "qu"), ("g", "gu"), ("ç", "c")]),
        *(_class(a, _PT_ER, f"{b}o {b}a {b}am") for a, b in [("", ""), ("c", "ç"), ("g", "j")]),
        *(_class(a, _PT_IR, f"{b}o {b}a {b}am") for a, b in [("", ""), ("g", "j")]),
        "ear eando eado eada eados eadas eio eia eamos eiam eei eou earam eava eará earão earia earem eie eiem eá",
        "uir uindo uído uída uídos uídas uo ui uímos uem uí uiu uíram uía uirá uirão uiria uírem ua uam",
    ],
}
# Of the source, where a verb's forms are only looked up.
SOURCE_VERB_ENDINGS = {
    "en": [
        "- s es ed ing",
        "e ed ing",
        "y ies ied",
        *(f"{letter} {2 * letter}ed {2 * letter}ing" for letter in "bdglmnprt"),
    ],
    **VERB_ENDINGS,
}
