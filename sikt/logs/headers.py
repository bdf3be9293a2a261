"""What people and tools call each column."""

import re

from sikt.logs.table import squash

# For each role, its headers without case or punctuation, in falling order of certainty; `;` ends a rank.
_NAMES = {
    "stu_id": """
        stuid;
        studentid userid learnerid pupilid anonstudentid participantid personid playerid uid sid;
        studentnumber studentno idnumber candidatenumber sisuserid sisid admissionnumber rollno
        rollnumber;
        email emailaddress studentemail useremail mail username login loginid;
        student user learner pupil participant player candidate examinee respondent person stu child;
        schuler schulerin teilnehmer eleve etudiant alumno estudiante aluno studente leerling 学生""",
    "name": """
        studentname pupilname learnername playername participantname fullname displayname;
        name nom nombre naam nome 姓名;
        firstname forename givenname vorname prenom voornaam""",
    "q_id": """
        qid;
        questionid problemid itemid exerciseid taskid contentid;
        question problem item exercise task questionname problemname itemname exercisename
        questiontitle;
        questiontext prompt q frage aufgabe pregunta questao pergunta domanda vraag exercice
        ejercicio 题目;
        questionno questionnumber questionnum qno qnum itemno itemnumber problemnumber problemno""",
    "is_right": """
        isright;
        correct iscorrect right correctness answeredcorrectly wascorrect correctincorrect
        firstattemptcorrect;
        answercorrect correctflag fullmarks success solved passed richtig korrekt correcto correto
        acierto;
        result outcome accuracy acc ergebnis resultat resultado risultato;
        score points mark marks grade pointsearned pointsawarded earned credit rawscore punkte
        puntos note nota""",
    "k_id": """
        kid;
        skill skills skillname kc kcs kcname knowledgecomponent knowledgecomponents concept concepts
        conceptname;
        skillid skillids kcid conceptid;
        topic topics topicname topicid standard objective learningobjective competency tag tags
        category strand;
        thema kompetenz competence tema habilidad habilidade competencia 知识点""",
    "use_time": """
        usetime;
        duration responsetime firstresponse timetaken timespent elapsedtime elapsed rt latency
        answertime;
        timeontask timeused reactiontime responseduration dauer duree duracion duracao durata""",
    "ts": """
        ts;
        timestamp datetime answeredat submittedat dateanswered answerdate submissiontime eventtime
        timestamputc;
        createdat completedat submitted completed when zeitstempel zeitpunkt horodateur;
        starttime startedat started endtime;
        date datum fecha data day;
        time zeit heure hora""",
    "max_points": """
        maxpoints maxscore maxmarks maxmark maximum max outof pointspossible possiblepoints possible
        maxgrade
        maximumpoints maximumscore marksavailable pointsavailable scoremax pointsmax""",
    "quiz": "quiz quizname quiztitle quizid test testname assessment assignment assignmentname exam",
    "order": "order orderid sequence seq sequencenumber answerorder trial trialnumber position",
    "answer_id": "answerid orderid transactionid logid responseid interactionid eventid attemptid",
}
RANKS = {
    role: {name: rank for rank, line in enumerate(lines.split(";")) for name in line.split()}
    for role, lines in _NAMES.items()
}
LAST_NAMES = ("last name", "surname", "family name", "nachname", "nom de famille", "apellidos", "achternaam")
# The label of a row that sums up the others, in lower case.
TOTAL = re.compile(
    r"((grand|class|group|overall|column|question) )?"
    r"(totals?|sum|averages?|avg|mean|median|count|% correct|summe|gesamt|durchschnitt|moyenne|promedio|合计)"
    r"( (score|marks?|points|correct))?:?"
)
_UNIT = r"(in)?(ms|msecs?|millis|milliseconds?|s|secs?|seconds?|mins?|minutes?)"
_WITH_UNIT = re.compile(rf"{_UNIT}?(?P<what>time|{'|'.join(RANKS['use_time'])})?(spent|taken)?{_UNIT}?")


def rank(role: str, header: str) -> int | None:
    """How surely this header names the role: 0 is surest, None not at all."""
    whole = squash(header)
    # `Score (out of 5)`, `Points /5`, `Correct (1/0)` and `result.score` go by their main word.
    main = squash(re.sub(r"[(\[（].*|/\s*[\d.,]+\s*$", "", header))
    for key in (whole, main, squash(header.rpartition(".")[2]) if role != "name" else ""):
        if key in RANKS[role]:
            return RANKS[role][key]
    if role == "use_time" and len(whole) > 1 and whole not in ("time", "min") and _WITH_UNIT.fullmatch(whole):
        return 1
    if role == "ts" and re.fullmatch(r"(unix|epoch)(time)?|(ts|timestamp)(ms|s|unix|epoch)", whole):
        return 1
    return None


def role_of(header: str) -> str | None:
    return next((role for role in RANKS if rank(role, header) is not None), None)


def candidates(role: str, headers: list[str]) -> list[str]:
    """The headers that could name the role, surest first."""
    ranks = {header: rank(role, header) for header in headers if len(header) < 60}
    return sorted((header for header in ranks if ranks[header] is not None), key=lambda h: ranks[h] or 0)
