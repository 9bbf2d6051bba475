"""The words that readers recognize, by language. Each value is a regular expression in lowercase.

A space in a value also matches no space, because headings are compared without spaces.
"""

import re
import unicodedata

_TABLE = {
    "English": {
        "question": "questions?",
        "option": "option|choice|alternative",
        "options": "options|choices|alternatives|possible answers|answer (?:choices|options)",
        "type": "(?:question |item |q)?type",
        "is": "is|are|should be",
        "correction": "correction|erratum",
        "same as": "same as|see",
        "answer": "answers?",
        "correct": "(?:correct|right) answers?",
        "explanation": "explanations?|rationales?|feedback|reason(?:ing)?|justification|why",
        "category": "category|topic",
        "context": "context|case|background",
        "passage": "scenario|passage|case study|situation|stimulus|vignette",
        "of": "of",
        "to": "to|through",
        "true": "true|t|yes",
        "false": "false|f|no",
        "and": "and|as well as",
        "correct mark": "(?:correct|right)(?: answer| option)?",
        "wrong mark": "incorrect|wrong",
        "ordering": r"\b(?:in|correct|right|what|which) (?:order\b(?! to\b| for\b)|sequence\b)"
        r"|^(?:(?:re)?arrange|order|sort|rank)\b",
        "select all": r"\ball (?:\w+ )?(?:that|which) (?:may )?appl(?:y|ies)|\(select all\)"
        r"|\b(?:select|choose|check|mark|tick|pick) (?:one or more|all (?:of )?(?:the )?"
        r"(?:that are|correct|applicable|true|valid))\b",
        "other options": r"\b(?:the above|(?:all|none) of the[ms])|^(?:both|n?either|all|none|any)"
        r"(?:\W*$| (?:of )?(?:the )?(?:\w+ )??(?:these|those|them|options?|answers?|choices?"
        r"|statements|listed|mentioned|first|correct|true|false)\b)"
        r"|\b(?:first|last) (?:two|three)\W*$|\b(?:as|see) (?:above|below)\b"
        r"|\b(?:previous|preceding|next|other) (?:option|answer|choice)",
    },
    "Spanish": {
        "question": "preguntas?|enunciado",
        "option": "opci[oó]n|alternativa",
        "options": "opciones|alternativas|posibles respuestas|respuestas posibles",
        "type": "tipo",
        "is": "es(?: la)?|son",
        "correction": "correcci[oó]n",
        "same as": "igual que(?: la)?",
        "answer": "respuestas?",
        "correct": "(?:respuestas? |opci[oó]n )?correctas?|soluci[oó]n",
        "explanation": "explicaci[oó]n|justificaci[oó]n|retroalimentaci[oó]n",
        "category": "categor[ií]a|tema",
        "context": "contexto|caso",
        "passage": "escenario|caso (?:pr[aá]ctico|de estudio)",
        "of": "de",
        "to": "a",
        "true": "verdadero|cierto|v|s[ií]",
        "false": "falso",
        "and": "y",
        "correct mark": "(?:respuesta )?correct[ao]",
        "wrong mark": "incorrect[ao]",
        "ordering": r"\borden(?:[ae]|ar)?\b",
        "select all": "todas las (?:opciones |respuestas )?(?:que (?:correspond|apli)|correctas)",
        "other options": r"\b(?:anteriores|ambas|ambos)\b|^(?:todas|ninguna)\b",
    },
    "Portuguese": {
        "question": "perguntas?|quest[aã]o|quest[oõ]es",
        "option": "op[cç][aã]o",
        "options": "op[cç][oõ]es",
        "is": "é(?: a)?",
        "correction": "corre[cç][aã]o",
        "answer": "respostas?",
        "correct": "(?:respostas? |alternativa )?corretas?|resposta certa|gabarito",
        "explanation": "explica[cç][aã]o|justificativa|coment[aá]rio",
        "category": "assunto",
        "passage": "cen[aá]rio|estudo de caso",
        "true": "verdadeiro|certo|sim",
        "false": "errado|n[aã]o",
        "and": "e",
        "correct mark": "(?:resposta )?corret[ao]",
        "wrong mark": "incorret[ao]|errad[ao]",
        "ordering": r"\bordem\b",
        "select all": "todas as (?:opções |alternativas )?(?:que se aplicam|corretas)",
        "other options": r"\bacima\b|^nenhuma\b",
    },
    "French": {
        "question": "[ée]nonc[ée]",
        "option": "choix|proposition",
        "options": "choix|propositions|r[ée]ponses possibles",
        "is": "est(?: la)?|sont",
        "answer": "r[ée]ponses?",
        "correct": "bonnes? r[ée]ponses?|r[ée]ponses? (?:correctes?|exactes?)|corrig[ée]",
        "explanation": "explications?",
        "category": "cat[ée]gorie|th[èe]me",
        "context": "contexte",
        "passage": "sc[ée]nario|[ée]tude de cas",
        "of": "sur",
        "to": "à",
        "true": "vrai|oui",
        "false": "faux|non",
        "and": "et|ainsi que",
        "correct mark": "(?:réponse )?correcte|bonne réponse",
        "wrong mark": "incorrecte|mauvaise réponse",
        "ordering": r"\b(?:ordre|ordonnez|classez)\b",
        "select all": "toutes les (?:bonnes )?réponses|plusieurs réponses possibles",
        "other options": r"ci-dessus|précédentes|^(?:toutes|aucune|les deux)\b",
    },
    "German": {
        "question": "fragen?|fragetext|aufgabe",
        "option": "antwortm[oö]glichkeit",
        "options": "optionen|antwortm[oö]glichkeiten",
        "type": "(?:frage)?typ",
        "is": "ist|sind|lautet",
        "correction": "korrektur",
        "same as": "wie|siehe",
        "answer": "antwort(?:en)?",
        "correct": "(?:richtige|korrekte) antwort(?:en)?|richtig|l[oö]sung",
        "explanation": "erkl[aä]rung|begr[uü]ndung|erl[aä]uterung",
        "category": "kategorie|thema",
        "context": "kontext",
        "passage": "szenario|fallstudie",
        "of": "von",
        "to": "bis",
        "true": "wahr|richtig|ja",
        "false": "falsch|nein",
        "and": "und|sowie",
        "correct mark": "richtig(?:e antwort)?|korrekt",
        "wrong mark": "falsch",
        "ordering": "reihenfolge|sortieren",
        "select all": "alle zutreffenden|mehrfach(?:auswahl|nennung)",
        "other options": r"genannten|obigen|^(?:beide|keine der|alle antworten)",
    },
    "Italian": {
        "question": "domand[ae]|quesito",
        "option": "opzione",
        "options": "opzioni",
        "is": "è(?: la)?",
        "answer": "rispost[ae]",
        "correct": "rispost[ae] (?:corrett|esatt)[ae]|soluzione",
        "explanation": "spiegazione",
        "category": "argomento",
        "true": "vero",
        "correct mark": "(?:risposta )?(?:corrett|esatt)[ao]",
        "wrong mark": "errat[ao]|sbagliat[ao]",
        "ordering": r"\bordin[ae]\b",
        "other options": r"precedenti|^(?:entramb[ei]|tutte|nessuna)\b",
    },
    "Dutch": {
        "question": "vraag|vragen",
        "option": "optie",
        "options": "opties",
        "answer": "antwoord(?:en)?",
        "correct": "(?:juiste?|goede?) antwoord",
        "explanation": "uitleg|toelichting",
        "category": "onderwerp",
        "true": "waar|juist",
        "false": "onwaar|onjuist|nee",
        "and": "en",
        "correct mark": "juist",
        "wrong mark": "onjuist|fout",
        "ordering": "volgorde",
        "other options": "bovenstaande",
    },
    "Swedish, Danish and Norwegian": {
        "question": "fråga|spørgsmål|spørsmål",
        "answer": "svar",
        "correct": "(?:rätt|rigtigt|riktig|korrekt) svar",
        "explanation": "förklaring|forklaring",
        "and": "och|og",
        "other options": "ovanstående|ovenstående",
    },
    "Polish": {
        "question": "(?:tre[sś][cć] )?pytani[ea]",
        "option": "opcja",
        "answer": "odpowied[zź]i?",
        "correct": "(?:poprawna|prawidłowa) odpowied[zź]",
        "explanation": "wyjaśnienie",
        "category": "kategoria",
        "true": "prawda|tak",
        "false": "fałsz|nie",
        "and": "i|oraz",
        "ordering": "kolejnoś",
        "other options": "powyższ",
    },
    "Russian and Ukrainian": {
        "question": "вопросы?|текст вопроса|питання",
        "type": "тип",
        "is": "[—–]",
        "option": "вариант(?: ответа)?|варіант",
        "options": "варианты(?: ответов)?|варіанти",
        "answer": "ответы?|відповідь",
        "correct": "(?:правильны[йе]|верны[йе]) ответы?|правильна відповідь",
        "explanation": "объяснение|пояснение|пояснення",
        "category": "категория|тема",
        "context": "контекст",
        "passage": "сценарий",
        "of": "из",
        "true": "верно|истина|правда|да",
        "false": "неверно|ложь|нет",
        "and": "и|і|та",
        "correct mark": "верно|правильно|(?:правильный|верный) ответ",
        "wrong mark": "неверно|неправильно",
        "ordering": "порядке|последовательност",
        "other options": r"перечисленн|^(?:оба|все варианты|все ответы)\b",
    },
    "Turkish": {
        "question": "soru(?:lar)?",
        "option": "seçenek",
        "options": "seçenekler",
        "answer": "cevap|yanıt",
        "correct": "doğru (?:cevap|yanıt)",
        "explanation": "açıklama",
        "category": "konu",
        "true": "doğru",
        "false": "yanlış",
        "and": "ve",
        "other options": "yukarıdaki|hepsi|hiçbiri",
    },
    "Indonesian": {
        "question": "soal|pertanyaan",
        "option": "pilihan|opsi",
        "answer": "jawaban",
        "correct": "kunci jawaban|jawaban benar",
        "explanation": "pembahasan|penjelasan",
        "category": "kategori",
        "true": "benar",
        "false": "salah",
        "and": "dan",
        "other options": r"di atas|^semua\b",
    },
    "Vietnamese": {
        "question": "câu(?: hỏi)?",
        "option": "phương án|lựa chọn",
        "answer": "đáp án",
        "correct": "đáp án đúng",
        "explanation": "giải thích",
        "true": "đúng",
        "false": "sai",
        "and": "và",
        "other options": "^(?:tất cả|cả hai)",
    },
    "Chinese": {
        "question": "题目|题干|问题|題目|題幹",
        "option": "选项|選項",
        "options": "选项|選項",
        "type": "[题題]型",
        "is": "[应應]?[是为為]",
        "correction": "更正",
        "answer": "答案",
        "correct": "(?:正确|正確|参考|參考|标准)答案",
        "explanation": "(?:答案)?解析|解释|詳解",
        "category": "分类|分類|知识点",
        "passage": "场景|材料",
        "true": "正确|正確|对|對|是|√",
        "false": "错误|錯誤|错|錯|否|×",
        "and": "和|与|與|及",
        "correct mark": "正[确確]答案",
        "ordering": "排序|[顺順]序",
        "select all": "多选|多選|複選",
        "other options": "以上|上述|^都|两者|^(?:全部|均)",
    },
    "Japanese": {
        "question": "問題文?|問|設問|質問",
        "option": "選択肢",
        "options": "選択肢",
        "is": "は",
        "correction": "訂正",
        "answer": "答え|解答|回答",
        "correct": "正解|正答",
        "explanation": "解説",
        "category": "カテゴリー?|分野",
        "true": "正しい|○|〇",
        "false": "誤り",
        "and": "と",
        "correct mark": "正解",
        "wrong mark": "不正解",
        "ordering": "順番|並べ",
        "other options": "上記|両方|いずれ",
    },
    "Korean": {
        "question": "문제|질문",
        "option": "보기|선택지",
        "options": "보기|선택지",
        "answer": "답",
        "correct": "정답",
        "explanation": "해설",
        "correct mark": "정답",
        "wrong mark": "오답",
        "ordering": "순서",
        "true": "참",
        "false": "거짓",
        "other options": "위의|모두",
    },
    "Arabic": {
        "question": "(?:ال)?سؤال",
        "option": "(?:ال)?خيار",
        "answer": "(?:ال)?[اإ]جابة|الجواب",
        "correct": "ال[اإ]جابة الصحيحة",
        "explanation": "الشرح|التفسير",
        "true": "صح|صحيح",
        "false": "خطأ",
        "and": "و",
        "other options": "ما سبق",
    },
    "Others": {"answer": "odgovor|răspuns|απάντηση"},
}
# The alphabets that label options, other than the Latin one.
_ALPHABETS = ("абвгде", "αβγδε", "アイウエオカ", "甲乙丙丁戊", "가나다라마", "①②③④⑤⑥", "أبجد")


def _join_languages(term: str) -> str:
    patterns = (terms[term] for terms in _TABLE.values() if term in terms)
    return f"(?:{'|'.join(patterns).replace(' ', ' ?')})"


QUESTION = _join_languages("question")
OPTION = _join_languages("option")
OPTIONS = _join_languages("options")
ANSWER = _join_languages("answer")
CORRECT_ANSWER = _join_languages("correct")
EXPLANATION = _join_languages("explanation")
CATEGORY = _join_languages("category")
PASSAGE = _join_languages("passage")
CONTEXT = f"(?:{PASSAGE}|{_join_languages('context')})"
TYPE = _join_languages("type")
CORRECTION = _join_languages("correction")
IS = _join_languages("is")
SAME_AS = _join_languages("same as")
OF = _join_languages("of")
TO = _join_languages("to")
AND = _join_languages("and")
CORRECT_MARK = _join_languages("correct mark")
WRONG_MARK = _join_languages("wrong mark")
ORDERING = _join_languages("ordering")
SELECT_ALL = _join_languages("select all")
OTHER_OPTIONS = _join_languages("other options")

LATIN_LABELS = {
    letter: latin_letter
    for alphabet in _ALPHABETS
    for letter, latin_letter in zip(alphabet, "abcdef", strict=False)
}
_BOOLEAN = re.compile(f"({_join_languages('true')})|{_join_languages('false')}")


def parse_boolean(text: str) -> bool | None:
    """Return the value of a word such as `T`, `Vrai` or `错`, or None for any other `text`."""
    match = _BOOLEAN.fullmatch(text.strip(" .。*").lower())
    return match and bool(match[1])


def normalize_option_letter(letter: str) -> str:
    """Return the lowercase Latin letter that has the same index in its alphabet as `letter`."""
    return LATIN_LABELS.get(letter.lower()) or unicodedata.normalize("NFKC", letter).lower()
