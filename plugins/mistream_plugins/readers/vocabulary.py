"""Words that tell whether what stands before a colon is a name."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# In small letters within a name.
PARTICLES = _words("""
    al bin da de del della den der di du el la le van von y iphone ipad
""")
# They open a sentence, as in "Honestly: it is bad."
NO_NAMES = _words("""
    about actually again also and another answer anyway basically because besides both bottom but bye cons even example
    finally first for frankly goodbye great hello here here's hey hi honestly how i'd i'll i'm i've if imagine is it
    it's just last lastly let's like listen literally look maybe mean mostly my next no now obviously oh ok okay one
    option or personally plus point problem pros question quote reason reasons really remember right rule said second
    see seriously step sure tell thank thanks that that's the then there they thing things think third this three tip
    today tomorrow translation truth two um wait warning we well what what's when why yeah yes yesterday you your
    morning mornings evening evenings night nights weekdays weekend weekends monday tuesday wednesday thursday friday
    saturday sunday mondays fridays saturdays sundays best worst idea plan result trouble
""")
# They head an item that a speaker lists, as in "Wine: One glass." With a first name they may be a surname.
TOPICS = _words("""
    alcohol ale anxiety appetite beer beers booze bourbon breakfast caffeine cannabis cider cigarettes cigars cocaine
    cocktails coffee coke confidence cost cravings dessert diet dinner downside drinking drinks drugs energy exercise
    family finances food friends gambling gin health heroin home importance insulin job kids lager liquor lunch
    marijuana medication meds meth money mood nicotine opioids pain pills readiness relationships rum running school
    shots sleep smoking snacks soda spirits stress sugar supper tea tequila tobacco upside vaping vodka walking water
    weed weight whiskey whisky wine work
""")
# They name a field of a transcript's front matter.
FIELDS = _words("""
    age attendees audio author behavior behaviour by case code coder context date description disclaimer duration file
    filename goal id key keywords kind language legend length location meeting name note notes number participants place
    present project recorded recording session setting site source speakers study subject summary target time title
    topic transcriber transcript version
""")
