# The default cues. docs/live-monitoring.md explains the fields, and how to change or add a rule.
closed_questions:
  kind: codes
  codes: [QUC]
  count: 3
  reset_by: [QUO, RES, REC, RF]
  message: Several closed questions in a row. Try an open question or a reflection.

unreflected_change_talk:
  kind: codes
  after: [C+, O+, R+, TS+]
  codes: [QUC, QUO, Q, GI, ADP, ADW, PWP, PERSUADE, DI, RCP, RCW, WA, CO, ST]
  reset_by: [RES, REC, RF, AF]
  rest: 6
  message: Change talk went by unreflected. Try saying it back.

confrontation:
  kind: codes
  codes: [CO]
  message: That may come across as a confrontation. Try reflecting the client’s view.

counselor_talking:
  kind: talk_share
  above: 70
  turns: 10
  least_words: 120
  rest: 20
  message: The counselor is doing most of the talking. Leave room for the client.
