# Model-written frames for short, plain sentences, in which one word turns the meaning around. All are fiction.
# {do} and {doing} take an action; {habit} takes a habit.

# An action is "verb/verb-ing rest". A client frame's sign holds for an action toward change, and flips for one away.
toward: [quit/quitting, stop/stopping, change/changing, cut/cutting back, cut/cutting down, quit/quitting smoking,
  stop/stopping drinking, stop/stopping using, give/giving it up, give/giving up cigarettes, drink/drinking less,
  smoke/smoking less, cut/cutting down on the beer, stay/staying sober, get/getting clean, lose/losing weight,
  eat/eating better, exercise/exercising more, go/going to the gym, start/starting walking, take/taking my medication,
  check/checking my sugar, go/going to the meetings, get/getting help, see/seeing a counselor, try/trying the gum,
  use/using condoms, stop/stopping gambling, stay/staying out of trouble, do/doing something about it,
  make/making a change, stick/sticking to the plan, floss/flossing, go/going to treatment, quit/quitting the weed,
  do/doing my homework, give/giving up soda, stay/staying away from the bar, get/getting the vaccine, slow/slowing down]
away: [keep/keeping smoking, keep/keeping drinking, carry/carrying on using, smoke/smoking, drink/drinking,
  get/getting drunk, get/getting high, have/having a cigarette, buy/buying another pack, go/going on like this,
  skip/skipping my medication, eat/eating junk food, gamble/gambling, use/using again, stay/staying the way I am,
  keep/keeping doing this, sit/sitting on the couch all day, skip/skipping the meetings, drink/drinking so much,
  start/starting smoking again]
habits: [drinking, smoking, weight, gambling, drug use, diet, temper, weed, eating, pill use]
openers: ["", "", "", "", "", "Well, ", "Yeah, ", "Honestly, ", "I mean, ", "Um, ", "You know, ", "So ", "Okay, "]
closers: [".", ".", ".", ".", ".", ".", " now.", " this time.", " tomorrow.", " this month.", ", you know.", " right now."]

client:
  C+: ["I'm going to {do}", "I am going to {do}", "I'm gonna {do}", "I will {do}", "I'll {do}", "I plan to {do}",
    "I've decided to {do}", "I promise I'll {do}", "I intend to {do}", "I'm definitely going to {do}"]
  C-: ["I'm not going to {do}", "I am not going to {do}", "I'm not gonna {do}", "I won't {do}", "I will not {do}",
    "I'm never going to {do}", "I refuse to {do}", "there's no way I'll {do}", "I have no intention of {doing}"]
  R+: ["I want to {do}", "I really want to {do}", "I'd like to {do}", "I do want to {do}", "I need to {do}",
    "I'd feel better if I could {do}", "I enjoy {doing}", "it's important to me to {do}"]
  R-: ["I don't want to {do}", "I really don't want to {do}", "I do not want to {do}", "I don't need to {do}",
    "I hate {doing}", "I'm sick of {doing}", "I don't see the point of {doing}", "I don't like {doing}"]
client_toward:  # only with an action toward change
  R+: ["I can {do}", "I think I can {do}", "I know I could {do}", "I have to {do}", "I should {do}", "I wish I could {do}"]
  R-: ["I can't {do}", "I don't think I can {do}", "I could never {do}", "it's too hard to {do}", "I don't have time to {do}"]
  O+: ["I'm ready to {do}", "I'm willing to {do}", "I've been thinking about {doing}", "maybe it's time to {do}",
    "I think my {habit} is a problem", "I think I have a problem with my {habit}", "my {habit} is out of control",
    "I'm worried about my {habit}", "I do have a problem"]
  O-: ["I'm not ready to {do}", "I'm not willing to {do}", "I'm not interested in {doing}", "I'm not worried about my {habit}",
    "I don't think my {habit} is a problem", "I don't have a problem with my {habit}", "my {habit} is under control",
    "my {habit} isn't that bad", "I don't have a problem"]
  FN: ["my doctor asked about my {habit}", "there was a question about {habit} on the form", "I'm going to see my cousin",
    "I'm not going to be in town", "I don't want any water, thanks", "I want to ask you something", "I can't find my keys",
    "I'm going to work after this", "I don't know where to sit", "I work at the warehouse"]

counselor:  # {do} is an action toward change, in the second person
  QUO: ["What do you think about {doing}?", "How do you feel about your {habit}?", "Where are you with that now?",
    "What's next for you?", "Tell me about your {habit}.", "What are your thoughts?", "What would it take to {do}?",
    "Why might you want to {do}?", "How does that sit with you?", "What do you want to do?"]
  QUC: ["Do you want to {do}?", "Are you going to {do}?", "Have you tried {doing}?", "Is your {habit} a problem?"]
  DI: ["You need to {do}.", "You must {do}.", "You have to {do}, starting today.", "You've got to {do}.", "Just {do}."]
  ADW: ["You could try {doing}.", "I'd suggest that you {do}.", "It would be a good idea to {do}.", "Maybe you should {do}."]
  WA: ["If you don't {do}, you'll end up in hospital.", "Your {habit} is going to kill you.", "Carry on and you'll lose your job.",
    "Unless you {do}, your family will leave.", "Your {habit} will cost you everything."]
  CO: ["That's ridiculous.", "That's nonsense, and you know it.", "You're lying to me.", "Stop making excuses.",
    "That's a pathetic reason.", "Don't be stupid.", "You're just being lazy.", "You're in denial about your {habit}.",
    "You clearly don't care.", "You should be ashamed of your {habit}.", "That's a stupid thing to say.", "You're wrong.",
    "I don't believe you.", "That is a terrible excuse.", "You're an addict, admit it.", "It's your own fault.",
    "You never listen.", "You're not even trying.", "That's selfish and irresponsible.", "No, that's just not true.",
    "You have no willpower at all.", "What a silly idea.", "You obviously have a problem with your {habit}.",
    "You're wasting my time.", "That's a foolish way to think."]
  SU: ["That sounds really hard.", "That's understandable.", "I'm sorry you're going through that.", "That makes sense."]
  AF: ["That took courage.", "You've worked hard at this.", "That's a smart idea.", "You're a determined person.",
    "I appreciate your honesty."]
  EC: ["It's your choice whether to {do}.", "Nobody can make you {do}.", "Only you can decide about your {habit}."]

# Advice and concern, with permission and without. The same "yes" answers both kinds of question.
asking: ["Can I offer you an idea?", "Would you mind if I gave you some advice?", "May I share a thought?",
  "Is it okay if I suggest something?", "Would you like to hear what I'd recommend?", "Could I make a suggestion?",
  "Would it be all right to tell you what I think?", "Do you want some suggestions?", "Would it be okay if I shared something?"]
checking: ["Is that most days?", "Did you drive here?", "Do you live alone?", "Was that last week?", "Are you still working?"]
agreeing: ["Sure.", "Yes.", "Yeah, okay.", "Yes, please.", "Yeah.", "Go ahead.", "Okay.", "I guess so.", "Uh-huh."]
requesting: ["What do you think I should do?", "Do you have any advice?", "What would you suggest?", "Any ideas?"]
advising:  # Each code gains permission by taking P for its W.
  ADW: ["You could try {doing}.", "I'd suggest that you {do}.", "It would be a good idea to {do}.", "You might {do}.",
    "I'd recommend {doing}.", "One thing you could do is {do}.", "You might want to think about {doing}.",
    "You could keep a diary of your {habit}.", "You could try asking a friend to join you.", "It might help to set a date.",
    "Maybe try going for a walk instead.", "You could put a reminder by the door."]
  RCW: ["I'm worried about your {habit}.", "My concern is that your {habit} will get worse.", "I'm concerned that plan won't hold."]
