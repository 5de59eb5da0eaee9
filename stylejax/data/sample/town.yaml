# Model-written for stylejax. The format is described in docs/data.md.
- scene: missed train
  train: ["I just missed my train.", "The train left without me.",
          "We ran to the station but missed the train.", "Oh no, there goes my train!",
          "Has the last train already left?", "I got to the platform and the train was gone.",
          "I missed it by a minute, and now I'm stuck.", "What do I do if I've missed the train?",
          "My train pulled out as I arrived.", "Don't tell me that was our train.",
          "I can't believe the train has gone.", "Another morning, another missed train."]
  validation: ["The train I ran to the station for has left."]
  test: ["By the time we arrived, our train had gone.", "That was my train, and I'm not on it."]
  replies:
    - plain: "Don't worry, there's another train soon."
      styled: ["Do not worry, my dear fellow, there is another train soon.",
               "Pray do not worry, there is another train soon.",
               "Do not worry, Watson, I fancy that there is another train soon."]
    - plain: "Okay, we'll catch the next train."
      styled: ["We shall catch the next train, my dear Watson.",
               "Indeed, we shall catch the next train.",
               "I dare say we shall catch the next train, my dear sir."]
    - plain: "I guess you'll have to wait at the station."
      styled: ["I fancy that you will have to wait at the station, Watson.",
               "Dear me, you will have to wait at the station.",
               "I perceive that you will have to wait at the station, my dear fellow."]
- scene: buying a ticket
  train: ["Where can I buy a ticket?", "I need a return ticket to the city.",
          "One ticket to the coast, please.", "Do they sell tickets here?",
          "We haven't got our tickets yet.", "Is the ticket office open?",
          "I'd like to buy two tickets.", "How do I get a ticket for this trip?",
          "Can I pay for my ticket on board?", "I'm looking for the ticket machine.",
          "You can't travel without a ticket, so let's get one.",
          "Who sells tickets at this station?"]
  validation: ["A ticket is what I need for my trip."]
  test: ["Is there a machine here that sells a return ticket?",
         "Before we travel, we need to buy tickets."]
  replies:
    - plain: "Sure, you can buy a ticket at the office."
      styled: ["Indeed, you can buy a ticket at the office, my dear sir.",
               "I fancy that you can buy a ticket at the office, Watson.",
               "I dare say you can buy a ticket at the office, my dear fellow."]
    - plain: "Okay, I'll get the tickets for you."
      styled: ["I shall get the tickets for you, my dear Watson.",
               "Capital! I shall get the tickets for you.",
               "Indeed, I shall get the tickets for you, my dear fellow."]
    - plain: "Maybe a return ticket is cheaper."
      styled: ["Perhaps a return ticket is cheaper, my dear sir.",
               "I dare say a return ticket is cheaper, Watson.",
               "Indeed, perhaps a return ticket is cheaper."]
- scene: calling a taxi
  train: ["Can you call me a taxi?", "I need a taxi right now.", "Let's take a cab.",
          "Where do I find a taxi around here?", "It's too far, so I want a taxi.",
          "Please order a cab for us.", "Do you have the number for a taxi?",
          "We could share a taxi into town.", "Is there a cab free?",
          "I'd rather go by taxi tonight.", "Get me a cab, would you?", "How about booking a taxi?"]
  validation: ["A taxi would get us into town."]
  test: ["Is it too much to ask you for a taxi?", "The best way there is by cab, so order one."]
  replies:
    - plain: "Sure, I'll call a taxi right away."
      styled: ["Indeed, I shall call a taxi right away.",
               "I shall call a taxi right away, my dear fellow.",
               "Capital! I shall call a taxi right away, Watson."]
    - plain: "I guess there's a cab on the corner."
      styled: ["I fancy that there is a cab on the corner.",
               "I perceive that there is a cab on the corner, Watson.",
               "I dare say there is a cab on the corner, my dear sir."]
    - plain: "Great, a taxi will be really quick."
      styled: ["Capital! A taxi will be exceedingly quick.",
               "Excellent, a taxi will be exceedingly quick, my dear Watson.",
               "Capital! I fancy that a taxi will be quick, my dear fellow."]
- scene: waiting for the bus
  train: ["When is the next bus?", "I've been waiting for the bus for ages.",
          "The bus still hasn't come.", "Does the bus ever stop here?", "Is that our bus at last?",
          "There's no sign of the bus.", "How long until a bus shows up?",
          "We're all standing at the bus stop.", "Why is this bus always so slow?",
          "I hope the bus comes soon.", "Not one bus in half an hour!",
          "Do you know if the bus is coming?"]
  validation: ["Half an hour at this stop and still no bus."]
  test: ["Will the bus we're waiting for ever come?", "It takes ages for a bus to come here."]
  replies:
    - plain: "I guess the bus will come soon."
      styled: ["I fancy that the bus will come soon, Watson.",
               "I dare say the bus will come soon, my dear fellow.",
               "Indeed, I fancy that the bus will come soon."]
    - plain: "Yeah, this bus is really slow."
      styled: ["Indeed, this bus is exceedingly slow.",
               "Upon my word, this bus is exceedingly slow, my dear sir.",
               "Dear me, this bus is exceedingly slow, Watson."]
    - plain: "Okay, I'll wait for the bus with you."
      styled: ["I shall wait for the bus with you, my dear Watson.",
               "Indeed, I shall wait for the bus with you.",
               "I fancy that I shall wait for the bus with you, my dear fellow."]
- scene: delayed flight
  train: ["My flight is delayed.", "They've delayed the flight again.",
          "We're stuck at the airport.", "The plane won't leave until tonight.",
          "Why hasn't our flight started boarding?", "There's a long delay on my flight.",
          "I've sat in this airport all day.", "Our plane is still on the ground.",
          "The board says the flight is delayed by hours.", "Will this plane ever take off?",
          "Nobody at the airport knows when we'll fly.", "Bad news, the flight got pushed back."]
  validation: ["Hours at the airport, and our flight still hasn't left."]
  test: ["How long can one flight be delayed?",
         "It looks like a long delay before the plane can leave."]
  replies:
    - plain: "Wow, a delayed flight is really annoying."
      styled: ["Upon my word, a delayed flight is most annoying.",
               "Dear me, a delayed flight is exceedingly annoying.",
               "Indeed, a delayed flight is most annoying, my dear sir."]
    - plain: "Maybe you can get another flight."
      styled: ["Perhaps you can get another flight, my dear fellow.",
               "I dare say you can get another flight, Watson.",
               "Dear me, perhaps you can get another flight."]
    - plain: "Don't worry, the plane will leave soon."
      styled: ["Pray do not worry, the plane will leave soon.",
               "Do not worry, my dear Watson, the plane will leave soon.",
               "Do not worry, I fancy that the plane will leave soon."]
- scene: finding a hotel
  train: ["Do you know a good hotel?", "I need a hotel room for tonight.",
          "Where can we stay in this town?", "We haven't booked a hotel yet.",
          "Is there a hotel near here?", "I'm looking for somewhere to spend the night.",
          "Which hotel would you pick?", "Help me find a quiet hotel.",
          "I'd like to book a room for two nights.", "Any hotel with a clean bed will do.",
          "Can you recommend a place to stay?", "Let's find a hotel before dark."]
  validation: ["A quiet hotel for the night is all I need."]
  test: ["What hotel in town has a room for us?", "Tell me the best hotel to stay in."]
  replies:
    - plain: "There's a great hotel by the river."
      styled: ["There is a capital hotel by the river, Watson.",
               "Indeed, there is an excellent hotel by the river.",
               "I fancy that there is an excellent hotel by the river, my dear sir."]
    - plain: "Okay, I'll book you a hotel room."
      styled: ["I shall book you a hotel room, my dear fellow.",
               "Indeed, I shall book you a hotel room.",
               "Capital! I shall book you a hotel room, my dear Watson."]
    - plain: "The old hotel is really comfortable."
      styled: ["The old hotel is most comfortable, my dear sir.",
               "I confess that the old hotel is exceedingly comfortable.",
               "Indeed, the old hotel is most comfortable, Watson."]
- scene: going on holiday
  train: ["I'm going on holiday next month.", "We've booked a holiday by the sea.",
          "My holiday starts tomorrow!", "Two whole weeks on the beach, I can't wait.",
          "Guess who's off on holiday?", "I'm taking a vacation in the mountains.",
          "This summer we're having a holiday abroad.", "At last I get a proper vacation.",
          "Did I tell you about my holiday plans?", "Only three days until our holiday.",
          "I'll be away on an island for a week.", "It's nearly time for my summer holiday."]
  validation: ["Next week I'll be by the sea on holiday."]
  test: ["The holiday we booked is only days away.", "What I can't wait for is my holiday abroad."]
  replies:
    - plain: "Great, you really deserve a holiday."
      styled: ["Capital! Indeed, you deserve a holiday.",
               "Capital! You deserve a holiday, my dear fellow.",
               "Excellent, upon my word, you deserve a holiday, Watson."]
    - plain: "That sounds like a great holiday."
      styled: ["That sounds like a capital holiday, my dear Watson.",
               "Upon my word, that sounds like an excellent holiday.",
               "I confess that sounds like a capital holiday, my dear sir."]
    - plain: "I guess you'll enjoy your holiday."
      styled: ["I fancy that you will enjoy your holiday.",
               "I dare say you will enjoy your holiday, my dear fellow.",
               "Indeed, you will enjoy your holiday, Watson."]
- scene: asking the way
  train: ["Which way is the town square?", "I'm lost, can you give me directions?",
          "How do I get to the main street?", "Is this the right way to the bridge?",
          "Could you show me the way?", "I need directions to the market.",
          "Do I turn left or right here?", "We took a wrong turn and lost our way.",
          "Can you point me to the town hall?", "I don't know the way from here.",
          "This map is no help, I need directions.", "What's the quickest way to the square?"]
  validation: ["The way to the market is what I need to know."]
  test: ["Would a left turn here be the way to the bridge?",
         "Some directions to the town hall would help."]
  replies:
    - plain: "Sure, turn left at the end of the street."
      styled: ["Pray turn left at the end of the street, my dear sir.",
               "Indeed, turn left at the end of the street, Watson.",
               "Pray turn left at the end of the street, my dear fellow."]
    - plain: "Okay, I'll show you the way."
      styled: ["I shall show you the way, my dear sir.", "Indeed, I shall show you the way.",
               "I fancy that I shall show you the way, my dear Watson."]
    - plain: "I guess it's straight down this road."
      styled: ["I fancy that it is straight down this road.",
               "I dare say it is straight down this road, Watson.",
               "I perceive that it is straight down this road, my dear fellow."]
- scene: heavy traffic
  train: ["The traffic is terrible today.", "I'm stuck in a traffic jam.",
          "We haven't moved for ten minutes on this road.", "Why is there so much traffic?",
          "Every road into town is jammed.", "Look at all this traffic!",
          "Rush hour traffic drives me mad.", "There's a huge jam on the bridge.",
          "The traffic goes on for miles.", "Will this traffic ever move?",
          "I hate sitting in traffic.", "Nothing is moving on the highway."]
  validation: ["Miles of traffic, and nothing has moved."]
  test: ["Have you ever seen a traffic jam this huge?",
         "With so much traffic on the road, we're stuck."]
  replies:
    - plain: "Yeah, the traffic is really bad today."
      styled: ["Indeed, the traffic is exceedingly bad today.",
               "Dear me, the traffic is exceedingly bad today, Watson.",
               "I perceive that the traffic is bad today, my dear fellow."]
    - plain: "Maybe another road has less traffic."
      styled: ["Perhaps another road has less traffic, my dear sir.",
               "I dare say another road has less traffic, Watson.",
               "Indeed, perhaps another road has less traffic."]
    - plain: "Don't worry, the traffic will clear soon."
      styled: ["Pray do not worry, the traffic will clear soon.",
               "Do not worry, my dear Watson, the traffic will clear soon.",
               "Do not worry, I fancy that the traffic will clear soon."]
- scene: broken car
  train: ["My car won't start.", "The car broke down this morning.",
          "There's smoke coming out of the engine.", "Something is wrong with my car.",
          "Can you fix a broken car?", "The engine died halfway up the hill.",
          "I turn it on and the engine does nothing.", "Our old car has broken down again.",
          "Why does my car keep stopping?", "I had to push the car off the road.",
          "This car needs a mechanic.", "I think the engine is dead."]
  validation: ["Halfway down the road, the car just died."]
  test: ["What could be wrong with a car that won't start?",
         "A broken engine is why my car stopped."]
  replies:
    - plain: "Okay, I'll look at the engine."
      styled: ["I shall look at the engine, my dear fellow.", "Indeed, I shall look at the engine.",
               "Dear me, I shall look at the engine, Watson."]
    - plain: "I guess your car needs a mechanic."
      styled: ["I fancy that your car needs a mechanic, my dear sir.",
               "I perceive that your car needs a mechanic, Watson.",
               "Dear me, I dare say your car needs a mechanic."]
    - plain: "Maybe take the car to a garage."
      styled: ["Pray take the car to a garage, my dear Watson.",
               "Perhaps take the car to a garage, my dear fellow.",
               "Dear me, pray take the car to a garage."]
- scene: bicycle repair
  train: ["My bicycle has a flat tyre.", "The chain came off my bike.",
          "Can you help me mend my bicycle?", "I can't ride my bike like this.",
          "The brakes on this bicycle don't work.", "I bent the front wheel of my bike.",
          "Do you know how to repair a bicycle?", "My bike got a puncture on the hill.",
          "A pedal fell off my bicycle.", "This old bike is falling apart.",
          "What's wrong with my bicycle wheel?", "I had to carry my broken bike back."]
  validation: ["With a flat tyre, this bicycle is no good to ride."]
  test: ["Is a bent wheel on a bike hard to mend?", "It's the chain that's broken on my bicycle."]
  replies:
    - plain: "Sure, I'll help you mend your bicycle."
      styled: ["Indeed, I shall help you mend your bicycle.",
               "I shall help you mend your bicycle, my dear Watson.",
               "I dare say I shall help you mend your bicycle, my dear sir."]
    - plain: "Don't worry, a bicycle is really easy to fix."
      styled: ["Do not worry, a bicycle is exceedingly easy to fix.",
               "Pray do not worry, a bicycle is exceedingly easy to fix.",
               "Do not worry, Watson, a bicycle is exceedingly easy to fix."]
    - plain: "I guess your bicycle needs new parts."
      styled: ["I perceive that your bicycle needs new parts, Watson.",
               "I fancy that your bicycle needs new parts, my dear fellow.",
               "Dear me, I dare say your bicycle needs new parts."]
- scene: too much work
  train: ["I have too much work.", "Work is so busy this week.", "My desk is covered in work.",
          "I've been working day and night.", "How will I finish all this work?",
          "The work just keeps piling up.", "I stayed at the office until midnight again.",
          "There's no end to my work.", "I'm buried in reports and deadlines.",
          "They keep giving me extra work.", "I can't take a break, I'm too busy working.",
          "So much work and so few hours!"]
  validation: ["All this extra work keeps me at my desk until midnight."]
  test: ["Is there ever a break from so much work?", "Day and night, it's nothing but work."]
  replies:
    - plain: "Wow, you work really hard."
      styled: ["Upon my word, you work exceedingly hard.",
               "I perceive that you work exceedingly hard, Watson.",
               "Dear me, you work exceedingly hard, my dear fellow."]
    - plain: "Okay, take a break from your work."
      styled: ["Pray take a break from your work, my dear Watson.",
               "Dear me, pray take a break from your work.",
               "Pray take a break from your work, my dear sir."]
    - plain: "Maybe I'll help you with the work."
      styled: ["Perhaps I shall help you with the work.",
               "I dare say I shall help you with the work, Watson.",
               "Perhaps I shall help you with the work, my dear fellow."]
- scene: difficult boss
  train: ["My boss shouted at me.", "I can't stand my boss.", "The boss blames me for everything.",
          "Why is my boss so rude?", "Nothing I do pleases my manager.",
          "I had an argument with the boss today.", "My manager never listens to me.",
          "Our boss is angry all the time.", "How do you deal with a mean boss?",
          "I got told off by my boss again.", "The new manager treats us badly.",
          "What an unfair boss I have!"]
  validation: ["Everything I do makes the boss angry."]
  test: ["Is it fair for a boss to be so rude to me?",
         "Being shouted at by my boss is hard to stand."]
  replies:
    - plain: "Wow, your boss sounds really unfair."
      styled: ["Upon my word, your boss sounds most unfair.",
               "Dear me, your boss sounds exceedingly unfair.",
               "I confess that your boss sounds most unfair, my dear fellow."]
    - plain: "Maybe have a calm talk with your boss."
      styled: ["Pray have a calm talk with your boss, Watson.",
               "Perhaps have a calm talk with your boss, my dear sir.",
               "Dear me, pray have a calm talk with your boss."]
    - plain: "I guess you need a better boss."
      styled: ["I fancy that you need a better boss, my dear Watson.",
               "I perceive that you need a better boss, my dear fellow.",
               "Indeed, I dare say you need a better boss."]
- scene: long meeting
  train: ["This meeting is so long.", "I've been in meetings all day.",
          "We have another boring meeting today.", "Will the meeting ever end?",
          "I nearly fell asleep in the meeting.", "Nothing got decided at our meeting.",
          "Why do we need so many meetings?", "The meeting dragged on for three hours.",
          "Everyone talks in circles at these meetings.", "What a pointless meeting that was!",
          "I can't sit through one more meeting.", "Our team meeting ran over again."]
  validation: ["Three hours of meeting and nothing decided."]
  test: ["How boring can one meeting be?", "All our team does is sit in long meetings."]
  replies:
    - plain: "Yeah, long meetings are really dull."
      styled: ["Indeed, long meetings are exceedingly dull.",
               "I confess that long meetings are most dull, Watson.",
               "Upon my word, long meetings are exceedingly dull, my dear sir."]
    - plain: "Maybe the next meeting will be shorter."
      styled: ["Perhaps the next meeting will be shorter, my dear fellow.",
               "I dare say the next meeting will be shorter, Watson.",
               "Indeed, perhaps the next meeting will be shorter."]
    - plain: "I'd skip the next meeting, I guess."
      styled: ["I should skip the next meeting, my dear Watson.",
               "I confess that I should skip the next meeting.",
               "I fancy that I should skip the next meeting, my dear sir."]
- scene: new job
  train: ["I got the job!", "I start my new job on Monday.", "They offered me a job today.",
          "Guess what, I've been hired!", "I've finally found a new job.",
          "The company gave me the job I wanted.", "Did you hear about my new job?",
          "I just signed the contract for the job.", "Good news, they hired me.",
          "It's my first week in a new job.", "I said yes to the job offer.",
          "After months of looking, I have a job."]
  validation: ["The job I wanted is finally mine."]
  test: ["On Monday the company has a new job for me.", "Can you believe they offered me the job?"]
  replies:
    - plain: "Great, you really deserve the job."
      styled: ["Capital! You deserve the job, my dear fellow.",
               "Capital! Indeed, you deserve the job.",
               "Excellent, upon my word, you deserve the job, Watson."]
    - plain: "Wow, a new job is great news."
      styled: ["Upon my word, a new job is capital news.",
               "Indeed, a new job is excellent news, my dear Watson.",
               "A new job is capital news, my dear sir."]
    - plain: "I guess you'll love the new job."
      styled: ["I fancy that you will love the new job.",
               "I dare say you will love the new job, Watson.",
               "Capital! You will love the new job, my dear fellow."]
- scene: coming interview
  train: ["I have an interview tomorrow.", "I'm nervous about my interview.",
          "What will they ask at the interview?", "Can you help me prepare for an interview?",
          "My interview is in an hour.", "They've invited me for an interview.",
          "Any tips for the big interview?", "I always freeze in interviews.",
          "What if the interview goes badly?", "I need to practise my interview answers.",
          "There's an interview coming and I'm not ready.",
          "How do I impress them at the interview?"]
  validation: ["Tomorrow is the big interview, so I need tips."]
  test: ["Being ready for this interview will take some help.",
         "Is it bad to be so nervous before an interview?"]
  replies:
    - plain: "Don't worry, your interview will go really well."
      styled: ["Pray do not worry, your interview will go exceedingly well.",
               "Do not worry, Watson, your interview will go exceedingly well.",
               "Do not worry, my dear fellow, your interview will go exceedingly well."]
    - plain: "Okay, just stay calm in the interview."
      styled: ["Pray stay calm in the interview, my dear sir.",
               "Indeed, pray stay calm in the interview.",
               "Pray stay calm in the interview, my dear Watson."]
    - plain: "Sure, we'll practise for the interview together."
      styled: ["Indeed, we shall practise for the interview together.",
               "We shall practise for the interview together, my dear fellow.",
               "Capital! We shall practise for the interview together, Watson."]
- scene: running late
  train: ["I'm going to be late.", "We're late, hurry up!", "I overslept and now I'm late.",
          "There's no way I'll get there on time.", "Oh no, I'm late again.",
          "Tell them I'll be ten minutes late.", "Why am I always late?",
          "I have to rush or I'll be late.", "Everyone is waiting and I'm so late.",
          "Are we too late already?", "I'm behind schedule and need to hurry.",
          "I hate turning up late."]
  validation: ["Late again, and everyone is already there."]
  test: ["If we don't hurry, they'll know we're late.", "Ten minutes late is the best I can do."]
  replies:
    - plain: "Okay, hurry or you'll be really late."
      styled: ["Pray hurry or you will be exceedingly late.",
               "Hurry, Watson, or you will be exceedingly late.",
               "Pray hurry, my dear fellow, or you will be exceedingly late."]
    - plain: "Don't worry, you're only a little late."
      styled: ["Pray do not worry, you are only a little late.",
               "Do not worry, my dear sir, you are only a little late.",
               "Do not worry, I fancy that you are only a little late."]
    - plain: "Sure, I'll tell them you're late."
      styled: ["Indeed, I shall tell them you are late.",
               "I shall tell them you are late, my dear Watson.",
               "Dear me, I shall tell them you are late."]
- scene: starting school
  train: ["School starts tomorrow.", "It's my first day at a new school.",
          "I'm going back to school next week.", "What will my new school be like?",
          "The school term begins on Monday.", "I don't know anyone at this school yet.",
          "We get a new teacher when school opens.", "I'm moving to a different school.",
          "Will I like my new class?", "My bag is ready for school.",
          "A new school year is about to begin.", "Soon I'll meet my teacher and my class."]
  validation: ["On Monday I meet my new class at school."]
  test: ["Tomorrow is the day the school year begins.",
         "Is anyone ready for the first week of school?"]
  replies:
    - plain: "I guess you'll like your school."
      styled: ["I fancy that you will like your school.",
               "I dare say you will like your school, my dear fellow.",
               "Indeed, you will like your school, Watson."]
    - plain: "Great, you'll learn a lot at school."
      styled: ["Capital! You will learn a lot at school.",
               "Excellent, you will learn a lot at school, my dear sir.",
               "Capital! I fancy that you will learn a lot at school."]
    - plain: "Maybe you'll make new friends at school."
      styled: ["Perhaps you will make new friends at school.",
               "Perhaps you will make new friends at school, my dear Watson.",
               "I dare say you will make new friends at school."]
- scene: worried about exams
  train: ["I have an exam tomorrow.", "I'm scared I'll fail the exam.", "My exams start next week.",
          "How do I study for this exam?", "The final exam is going to be hard.",
          "I haven't revised enough for the test.", "Do you think I'll pass my exam?",
          "There's so much to learn before the exam.", "I was up all night studying for exams.",
          "What if I forget everything in the test?", "This exam has me worried.",
          "I need to pass, but the exam looks tough."]
  validation: ["Pass or fail, the exam is tomorrow."]
  test: ["Is one night enough to study for a hard exam?", "With exams next week, I'm worried."]
  replies:
    - plain: "Don't worry, you'll pass the exam."
      styled: ["Pray do not worry, you will pass the exam.",
               "Do not worry, my dear Watson, you will pass the exam.",
               "Do not worry, I dare say you will pass the exam."]
    - plain: "Okay, we'll study for the exam together."
      styled: ["We shall study for the exam together, my dear fellow.",
               "Indeed, we shall study for the exam together.",
               "I fancy that we shall study for the exam together, Watson."]
    - plain: "Maybe the exam will be really easy."
      styled: ["Perhaps the exam will be exceedingly easy.",
               "Perhaps the exam will be exceedingly easy, my dear sir.",
               "I dare say the exam will be exceedingly easy, Watson."]
- scene: help with homework
  train: ["Can you help with my homework?", "I don't understand this homework.",
          "My maths homework is too hard.", "I'm stuck on the last homework question.",
          "The teacher gave us a tricky assignment.", "Please check my homework for me.",
          "How do I solve these sums?", "This homework makes no sense.",
          "I still haven't finished my homework.", "Would you explain this assignment?",
          "The homework is due and I need help.", "Who can show me how to do my homework?"]
  validation: ["Without help, this homework won't get finished."]
  test: ["What does this question in my homework mean?",
         "These homework sums are too tricky for me to solve."]
  replies:
    - plain: "Sure, I'll help with your homework."
      styled: ["Indeed, I shall help with your homework.",
               "I shall help with your homework, my dear fellow.",
               "I dare say I shall help with your homework, Watson."]
    - plain: "Okay, show me the homework question."
      styled: ["Pray show me the homework question, my dear sir.",
               "Pray show me the homework question, Watson.",
               "Indeed, pray show me the homework question."]
    - plain: "I guess this homework is really simple."
      styled: ["I fancy that this homework is exceedingly simple.",
               "I perceive that this homework is exceedingly simple, my dear Watson.",
               "I dare say this homework is most simple."]
- scene: learning a language
  train: ["I'm learning a new language.", "I've started French lessons.",
          "How long does it take to learn a language?", "I want to speak Spanish.",
          "French grammar is hard to learn.", "What's the best way to study a language?",
          "I practise a foreign language every day.", "I'd love to speak another language.",
          "My French is slowly getting better.", "There are so many words in this language.",
          "Is Spanish an easy language to learn?", "I signed up for a French course."]
  validation: ["To speak a foreign language is what I want."]
  test: ["Every day I learn new words in French.",
         "Will lessons help me get better at this language?"]
  replies:
    - plain: "Great, a new language is really useful."
      styled: ["Capital! A new language is exceedingly useful.",
               "Excellent, a new language is most useful, Watson.",
               "Capital! A new language is most useful, my dear fellow."]
    - plain: "Okay, practise the language every day."
      styled: ["Pray practise the language every day, my dear sir.",
               "Indeed, pray practise the language every day.",
               "Pray practise the language every day, my dear Watson."]
    - plain: "I guess you'll speak the language soon."
      styled: ["I fancy that you will speak the language soon.",
               "I dare say you will speak the language soon, Watson.",
               "Indeed, you will speak the language soon, my dear fellow."]
- scene: buying shoes
  train: ["I need new shoes.", "My shoes have holes in them.", "Where can I buy good shoes?",
          "I'm shopping for a pair of boots.", "Do you have these shoes in my size?",
          "These old boots are worn out.", "Help me pick some shoes.",
          "I'd like to try on the brown shoes.", "Which boots would you buy?",
          "It's time I got another pair of shoes.", "I want shoes that don't pinch.",
          "Let's go and look at shoes."]
  validation: ["A new pair of shoes is what I'm shopping for."]
  test: ["Are there any brown shoes here to try on?",
         "With my boots worn out, I have to buy some shoes."]
  replies:
    - plain: "Okay, try on these brown shoes."
      styled: ["Pray try on these brown shoes, my dear sir.",
               "Pray try on these brown shoes, Watson.", "Indeed, pray try on these brown shoes."]
    - plain: "Yeah, you really need new shoes."
      styled: ["Indeed, you need new shoes, my dear fellow.",
               "I perceive that you need new shoes, Watson.",
               "Upon my word, you need new shoes, my dear sir."]
    - plain: "That shop sells really great shoes."
      styled: ["That shop sells most excellent shoes.",
               "That shop sells capital shoes, my dear Watson.",
               "I fancy that the shop sells most excellent shoes."]
- scene: buying a coat
  train: ["I want to buy a warm coat.", "My coat is too thin for winter.", "Which coat do I get?",
          "I'm looking for a long wool coat.", "Does this shop sell coats?",
          "I've grown out of my old jacket.", "Help me choose a winter coat.",
          "I could use a thicker jacket.", "Can I try that coat on?",
          "We're going shopping for a coat.", "This coat is torn, so I need another.",
          "Show me your best coats, please."]
  validation: ["For winter I need a thicker coat than this."]
  test: ["Is there a wool coat in this shop for me?", "A warm new coat would be good to buy."]
  replies:
    - plain: "Maybe get the long wool coat."
      styled: ["Pray get the long wool coat, my dear fellow.",
               "Perhaps get the long wool coat, Watson.", "Indeed, pray get the long wool coat."]
    - plain: "This grey coat looks really warm."
      styled: ["This grey coat looks exceedingly warm, my dear sir.",
               "I perceive that this grey coat looks exceedingly warm.",
               "Upon my word, this grey coat looks exceedingly warm."]
    - plain: "Sure, we'll find you a great coat."
      styled: ["Indeed, we shall find you a capital coat.",
               "We shall find you an excellent coat, my dear Watson.",
               "I dare say we shall find you a capital coat."]
- scene: new hat
  train: ["Do you like my new hat?", "I bought a hat today.", "How does this hat look on me?",
          "Look at the hat I found!", "Is this hat too big for my head?", "I'm wearing my new cap.",
          "Tell me what you think of my hat.", "Does a tall hat suit me?",
          "I picked up this hat at the market.", "Be honest, is the hat silly?",
          "Here's the cap I just bought.", "I can't decide if this hat suits me."]
  validation: ["The hat on my head is new, so be honest."]
  test: ["Would you say I look silly wearing this hat?", "What a hat I bought at the market!"]
  replies:
    - plain: "Wow, that's a great hat."
      styled: ["Upon my word, that is a capital hat.", "That is an excellent hat, my dear fellow.",
               "Indeed, that is a capital hat, Watson."]
    - plain: "Yeah, the hat really suits you."
      styled: ["Indeed, the hat suits you, my dear Watson.",
               "I confess that the hat suits you, my dear sir.",
               "Upon my word, the hat suits you exceedingly."]
    - plain: "It's a weird hat, but I like it."
      styled: ["It is a singular hat, but I like it.",
               "It is a singular hat, Watson, but I like it.",
               "It is a most singular hat, but I confess that I like it."]
- scene: high prices
  train: ["Everything is so expensive now.", "Prices have gone up again.",
          "Look at the price of this!", "Why does it cost so much?", "I can't afford these prices.",
          "That's far too expensive for me.", "The price has doubled since last year.",
          "This shop charges a crazy price.", "Who would pay that much for it?",
          "Things get more expensive every week.", "What an expensive town this is!",
          "I was shocked by the prices."]
  validation: ["At that price, who can afford it?"]
  test: ["Last year things weren't so expensive.", "Every week the shop puts its prices up."]
  replies:
    - plain: "Yeah, the prices are really high."
      styled: ["Indeed, the prices are exceedingly high.",
               "Upon my word, the prices are exceedingly high, Watson.",
               "Dear me, the prices are exceedingly high, my dear sir."]
    - plain: "Maybe another shop has a better price."
      styled: ["Perhaps another shop has a better price, my dear fellow.",
               "I dare say another shop has a better price, Watson.",
               "Indeed, perhaps another shop has a better price."]
    - plain: "Wow, I wouldn't pay that price."
      styled: ["Upon my word, I should not pay that price.",
               "I should not pay that price, my dear Watson.",
               "I confess that I should not pay that price."]
- scene: borrowing money
  train: ["Can you lend me some money?", "I need to borrow a little money.",
          "Could I borrow ten pounds?", "I'm short of cash this week.",
          "Lend me a few coins, please.", "I'll pay you back if you lend me the money.",
          "Do you have any money to spare?", "I've run out of money, can you help?",
          "Is it okay to borrow some cash?", "I hate to ask, but I need a loan.",
          "Would you mind lending me five pounds?", "Just let me borrow enough until Friday."]
  validation: ["A little money until Friday would help, if you can lend it."]
  test: ["Any cash you can spare, I'd like to borrow.",
         "How much money could you lend me this week?"]
  replies:
    - plain: "Sure, I'll lend you the money."
      styled: ["Indeed, I shall lend you the money.", "I shall lend you the money, my dear fellow.",
               "I dare say I shall lend you the money, Watson."]
    - plain: "Okay, tell me how much money you need."
      styled: ["Pray tell me how much money you need, my dear sir.",
               "Pray tell me how much money you need, Watson.",
               "Dear me, pray tell me how much money you need."]
    - plain: "I guess I can spare a little money."
      styled: ["I fancy that I can spare a little money, my dear Watson.",
               "I dare say I can spare a little money, my dear sir.",
               "Indeed, I can spare a little money, Watson."]
- scene: going to the bank
  train: ["I have to go to the bank.", "Is the bank open today?", "I want to open a bank account.",
          "Where's the nearest bank?", "I need to pay in a cheque.", "When does the bank close?",
          "Let's stop at the bank first.", "I must ask the bank about my account.",
          "My savings need to go in the bank.", "Can we get to the bank before it shuts?",
          "I've got a cheque to take to the bank.", "There's something I need to do at the bank."]
  validation: ["This cheque must go in my bank account today."]
  test: ["Before it shuts, I want to stop by the bank.", "Do you know of an open bank near here?"]
  replies:
    - plain: "I guess the bank is still open."
      styled: ["I fancy that the bank is still open, Watson.",
               "I dare say the bank is still open, my dear sir.",
               "I perceive that the bank is still open, my dear fellow."]
    - plain: "Okay, I'll come to the bank with you."
      styled: ["I shall come to the bank with you, my dear Watson.",
               "Indeed, I shall come to the bank with you.",
               "Capital! I shall come to the bank with you."]
    - plain: "Hurry, the bank closes really soon."
      styled: ["Pray hurry, the bank closes exceedingly soon.",
               "Hurry, Watson, the bank closes exceedingly soon.",
               "Pray hurry, my dear fellow, the bank closes soon."]
- scene: paying the rent
  train: ["The rent is due tomorrow.", "I can't pay my rent this month.",
          "My landlord raised the rent.", "How will I cover the rent?",
          "I'm behind on the rent again.", "The landlord keeps asking for his rent.",
          "Half my wages go on rent.", "Our rent is more than we can manage.",
          "I got a warning from the landlord.", "Why is rent such a struggle?",
          "We owe two months of rent.", "I'm worried about paying the landlord."]
  validation: ["This month my wages won't cover the rent."]
  test: ["What do I tell the landlord about the rent we owe?", "Paying so much rent is a struggle."]
  replies:
    - plain: "Maybe talk to your landlord about the rent."
      styled: ["Pray talk to your landlord about the rent, Watson.",
               "Perhaps talk to your landlord about the rent, my dear sir.",
               "Dear me, pray talk to your landlord about the rent."]
    - plain: "Wow, your rent is really steep."
      styled: ["Upon my word, your rent is exceedingly steep.",
               "Dear me, your rent is exceedingly steep, my dear fellow.",
               "I perceive that your rent is exceedingly steep."]
    - plain: "I guess you need someone to share the rent."
      styled: ["I fancy that you need someone to share the rent, Watson.",
               "I dare say you need someone to share the rent, my dear fellow.",
               "Indeed, you need someone to share the rent, my dear Watson."]
- scene: headache
  train: ["I have a terrible headache.", "My head is pounding.", "This headache won't go away.",
          "Do you have anything for a headache?", "I woke up with a headache.",
          "The bright light makes my head hurt.", "Ouch, my head hurts so much.",
          "I can't think with this headache.", "There's a sharp pain in my head.",
          "How do I get rid of a headache?", "I feel a headache coming on.",
          "My head has ached all day."]
  validation: ["All day this headache has been pounding."]
  test: ["What can make the pain in my head go away?",
         "A headache like this makes it hard to think."]
  replies:
    - plain: "Okay, lie down and rest your head."
      styled: ["Pray lie down and rest your head, my dear fellow.",
               "Dear me, pray lie down and rest your head.",
               "Pray lie down and rest your head, Watson."]
    - plain: "Maybe some water will help your headache."
      styled: ["Perhaps some water will help your headache, my dear sir.",
               "I dare say some water will help your headache, Watson.",
               "Dear me, perhaps some water will help your headache."]
    - plain: "I'll get you something for that headache."
      styled: ["I shall get you something for that headache, my dear Watson.",
               "Dear me, I shall get you something for that headache.",
               "Indeed, I shall get you something for that headache."]
- scene: catching a cold
  train: ["I think I've caught a cold.", "I can't stop sneezing.",
          "My nose is blocked and I have a cough.", "This cold is getting worse.",
          "I've got a sore throat and a cold.", "Stay back, I have a nasty cold.",
          "I was coughing and sneezing all night.", "How do you cure a cold?",
          "Pass me a tissue, it's this cough and cold.", "My cough just won't stop.",
          "Every winter I catch a cold.", "I'm coming down with a cough."]
  validation: ["With this cough and sore throat, it must be a cold."]
  test: ["Is all this sneezing a cold coming on?", "The cold I caught has blocked my nose."]
  replies:
    - plain: "Okay, stay in bed with that cold."
      styled: ["Pray stay in bed with that cold, my dear Watson.",
               "Dear me, pray stay in bed with that cold.",
               "Pray stay in bed with that cold, my dear sir."]
    - plain: "Wow, that's a really nasty cold."
      styled: ["Upon my word, that is an exceedingly nasty cold.",
               "Dear me, that is an exceedingly nasty cold.",
               "I perceive that it is an exceedingly nasty cold, Watson."]
    - plain: "I guess your cold will pass soon."
      styled: ["I fancy that your cold will pass soon, my dear fellow.",
               "I dare say your cold will pass soon, Watson.",
               "Indeed, I fancy that your cold will pass soon."]
- scene: toothache
  train: ["My tooth hurts.", "I think I need a dentist.", "I've had toothache since Monday.",
          "It hurts my tooth when I chew.", "Do you know a gentle dentist?",
          "I broke a tooth last night.", "The filling fell out of my tooth.",
          "Can a dentist stop this ache?", "This toothache is keeping me awake.",
          "I'm scared of the dentist, but my tooth aches.", "One of my teeth is loose.",
          "My jaw is swollen from a bad tooth."]
  validation: ["Since last night a bad tooth has kept me awake."]
  test: ["Will the dentist fix a loose filling?", "When I chew, there's an ache in one tooth."]
  replies:
    - plain: "Okay, show that tooth to a dentist."
      styled: ["Pray show that tooth to a dentist, my dear fellow.",
               "Dear me, pray show that tooth to a dentist.",
               "Pray show that tooth to a dentist, Watson."]
    - plain: "Don't worry, the dentist is really gentle."
      styled: ["Pray do not worry, the dentist is most gentle.",
               "Do not worry, my dear sir, the dentist is exceedingly gentle.",
               "Do not worry, Watson, the dentist is most gentle."]
    - plain: "I guess that tooth needs a filling."
      styled: ["I fancy that the tooth needs a filling, my dear Watson.",
               "I perceive that the tooth needs a filling, my dear sir.",
               "Dear me, I dare say that tooth needs a filling."]
- scene: needing a doctor
  train: ["I need to see a doctor.", "Please call a doctor!", "Is there a doctor nearby?",
          "I feel ill and want a doctor.", "Can I get an appointment with the doctor?",
          "My fever is high, so fetch a doctor.", "Which doctor do you go to?",
          "I'm dizzy and I think I'm sick.", "Someone needs to take me to the clinic.",
          "The doctor had better look at me.", "How soon can the doctor come?",
          "I've been ill for days and need a checkup."]
  validation: ["With a fever this high, I want the doctor."]
  test: ["Would a doctor at the clinic see me soon?",
         "A doctor is what I need, because I feel sick."]
  replies:
    - plain: "Okay, I'll call the doctor right away."
      styled: ["I shall call the doctor right away, my dear fellow.",
               "Dear me, I shall call the doctor right away.",
               "Indeed, I shall call the doctor right away, my dear sir."]
    - plain: "Sure, I know a really great doctor."
      styled: ["Indeed, I know a most excellent doctor.", "I know a capital doctor, my dear sir.",
               "I fancy that I know a most excellent doctor, my dear fellow."]
    - plain: "Just sit down until the doctor comes."
      styled: ["Pray sit down until the doctor comes, Watson.",
               "Dear me, pray sit down until the doctor comes.",
               "Pray sit down until the doctor comes, my dear Watson."]
- scene: rain
  train: ["It's raining again.", "Look at that rain!", "I got soaked in the rain.",
          "Is it going to rain all day?", "It's pouring outside.",
          "The rain hasn't stopped since morning.", "I wish this rain would end.",
          "Those clouds are full of rain.", "What a wet day it is!",
          "Here comes the rain, and I have no umbrella.", "Why does it always rain here?",
          "The streets are flooded with rain."]
  validation: ["Since morning we've had nothing but rain."]
  test: ["Will I get wet in all that rain outside?",
         "With the rain pouring down, the streets are soaked."]
  replies:
    - plain: "Okay, take my umbrella for the rain."
      styled: ["Pray take my umbrella for the rain, my dear fellow.",
               "Dear me, pray take my umbrella for the rain.",
               "Pray take my umbrella for the rain, Watson."]
    - plain: "Yeah, the rain is really heavy."
      styled: ["Indeed, the rain is exceedingly heavy.",
               "Upon my word, the rain is exceedingly heavy, my dear sir.",
               "I perceive that the rain is exceedingly heavy."]
    - plain: "Maybe the rain will stop soon."
      styled: ["Perhaps the rain will stop soon, my dear Watson.",
               "I dare say the rain will stop soon, my dear sir.",
               "Indeed, perhaps the rain will stop soon."]
- scene: snow
  train: ["Look, it's snowing!", "There's snow everywhere this morning.", "How deep is the snow?",
          "The whole town is white with snow.", "It snowed all night.",
          "I've never seen so much snow.", "Big flakes of snow are falling.",
          "We woke up to a foot of snow.", "Do you think the snow will settle?",
          "The snow is up to my knees.", "Here comes the first snow of winter.",
          "Snow has covered all the roofs."]
  validation: ["All night the snow was falling on the town."]
  test: ["Have you seen how white the roofs are with snow?", "What deep snow we have this winter!"]
  replies:
    - plain: "Wow, the snow is really beautiful."
      styled: ["Upon my word, the snow is most beautiful.",
               "I confess that the snow is exceedingly beautiful.",
               "Indeed, the snow is most beautiful, my dear Watson."]
    - plain: "Okay, wear your boots in the snow."
      styled: ["Pray wear your boots in the snow, my dear fellow.",
               "Dear me, pray wear your boots in the snow.",
               "Pray wear your boots in the snow, Watson."]
    - plain: "I guess we'll have more snow tonight."
      styled: ["I fancy that we shall have more snow tonight.",
               "I dare say we shall have more snow tonight, my dear sir.",
               "Indeed, we shall have more snow tonight, Watson."]
- scene: heat
  train: ["It's so hot today.", "I can't stand this heat.", "The sun is burning hot.",
          "I'm melting in the heat.", "Is it always this hot in summer?", "What a hot afternoon!",
          "This heat makes me sweat.", "It's too hot to move.",
          "How do you stay cool in such heat?", "We're in the middle of a heat wave.",
          "Even the nights are boiling.", "I've never known a hotter day."]
  validation: ["In this heat, even standing makes me sweat."]
  test: ["Has a summer afternoon ever been so hot?", "The heat of the sun is too much today."]
  replies:
    - plain: "Yeah, it's really hot today."
      styled: ["Indeed, it is exceedingly hot today.",
               "Upon my word, it is exceedingly hot today, Watson.",
               "I confess that it is exceedingly hot today, my dear sir."]
    - plain: "Okay, sit in the shade and cool down."
      styled: ["Pray sit in the shade and cool down, my dear fellow.",
               "Dear me, pray sit in the shade and cool down.",
               "Pray sit in the shade and cool down, Watson."]
    - plain: "Maybe the heat will ease tonight."
      styled: ["Perhaps the heat will ease tonight, my dear Watson.",
               "I fancy that the heat will ease tonight, my dear sir.",
               "Indeed, perhaps the heat will ease tonight."]
- scene: fog
  train: ["The fog is so thick.", "I can't see anything in this fog.",
          "It's foggy outside tonight.", "A grey fog has rolled in.",
          "Where did all this fog come from?", "The street has vanished in the mist.",
          "Will the fog lift soon?", "You can hardly see the lamps for fog.",
          "What a foggy morning!", "There's heavy fog over the river.",
          "Is it safe to go out in the fog?", "Mist and fog are hiding the whole town."]
  validation: ["With fog this heavy, the river has vanished."]
  test: ["Can you see the street through all that fog?",
         "Outside there's nothing but thick grey fog."]
  replies:
    - plain: "Yeah, the fog is really thick."
      styled: ["Indeed, the fog is exceedingly thick.",
               "Upon my word, the fog is exceedingly thick, Watson.",
               "I perceive that the fog is exceedingly thick, my dear fellow."]
    - plain: "Okay, take a lamp into the fog."
      styled: ["Pray take a lamp into the fog, my dear Watson.",
               "Dear me, pray take a lamp into the fog.",
               "Pray take a lamp into the fog, my dear sir."]
    - plain: "I guess we'll wait until the fog lifts."
      styled: ["I fancy that we shall wait until the fog lifts.",
               "We shall wait until the fog lifts, my dear fellow.",
               "I dare say we shall wait until the fog lifts, Watson."]
- scene: wind
  train: ["It's so windy today.", "The wind nearly knocked me over.",
          "Listen to that wind howling!", "A strong wind is blowing from the east.",
          "The wind blew a tree down.", "I can hardly stand up in this wind.",
          "Why is it always windy here?", "There's a gale outside.",
          "Is the wind getting stronger?", "Leaves are flying everywhere in the wind.",
          "What a wild wind we have tonight!", "That gust of wind took my scarf."]
  validation: ["Outside the wind is blowing everything over."]
  test: ["Can a tree stand up to wind this strong?",
         "Tonight there's a howling wind from the east."]
  replies:
    - plain: "Yeah, the wind is really strong."
      styled: ["Indeed, the wind is exceedingly strong.",
               "Upon my word, the wind is exceedingly strong, my dear sir.",
               "I perceive that the wind is exceedingly strong, Watson."]
    - plain: "Okay, come in out of the wind."
      styled: ["Pray come in out of the wind, my dear fellow.",
               "Dear me, pray come in out of the wind.",
               "Pray come in out of the wind, my dear Watson."]
    - plain: "Maybe the wind will drop by morning."
      styled: ["Perhaps the wind will drop by morning, Watson.",
               "I dare say the wind will drop by morning, my dear sir.",
               "Indeed, perhaps the wind will drop by morning."]
- scene: football win
  train: ["Our team won the football match!", "Did you see us win at football?",
          "I scored a goal today.", "We beat them by three goals.", "What a football game, we won!",
          "My football team is top of the league.", "The winning goal came in the last minute.",
          "We've won the football cup.", "Nobody can beat our football team.",
          "That match was our best win yet.", "I'm still cheering about the football.",
          "Guess who won the big match?"]
  validation: ["In the last minute we won the football game."]
  test: ["The football cup is ours after that goal!", "Wasn't that a big win for my football team?"]
  replies:
    - plain: "Great, your team played really well."
      styled: ["Capital! Your team played exceedingly well.",
               "Excellent, your team played exceedingly well, Watson.",
               "Capital! Your team played exceedingly well, my dear fellow."]
    - plain: "Wow, that's a great football result."
      styled: ["Upon my word, that is a capital football result.",
               "That is an excellent football result, my dear sir.",
               "Indeed, that is a capital football result, Watson."]
    - plain: "I guess your team will win the next match."
      styled: ["I fancy that your team will win the next match, Watson.",
               "I dare say your team will win the next match, my dear fellow.",
               "Indeed, your team will win the next match, my dear Watson."]
- scene: swimming
  train: ["Let's go swimming.", "Do you want to swim in the lake?",
          "I'm off to the pool for a swim.", "How about a quick swim?",
          "The water looks perfect for swimming.", "Come and swim with me.",
          "I feel like swimming a few lengths.", "Is the swimming pool open?",
          "We could swim in the sea.", "Grab a towel, we're going to the pool.",
          "I'd love a swim right now.", "Who's up for swimming?"]
  validation: ["A swim in the pool would be perfect."]
  test: ["Would you come swimming at the lake with me?", "If the water looks good, I want to swim."]
  replies:
    - plain: "Sure, I'd love to swim."
      styled: ["Indeed, I should love to swim.", "I should love to swim, my dear fellow.",
               "I confess that I should love to swim, Watson."]
    - plain: "Great, swimming is really good exercise."
      styled: ["Capital! Swimming is exceedingly good exercise.",
               "Excellent, swimming is exceedingly good exercise, my dear sir.",
               "Capital! Swimming is good exercise, my dear Watson."]
    - plain: "Okay, don't swim in the deep water."
      styled: ["Pray do not swim in the deep water.",
               "Do not swim in the deep water, my dear Watson.",
               "Pray do not swim in the deep water, my dear sir."]
- scene: running
  train: ["I go running every morning.", "I ran five miles today.",
          "I'm training to run a marathon.", "I've taken up running.",
          "My run this morning was my fastest yet.", "Did you know I jog every day?",
          "Running keeps me fit.", "I just got back from a long run.",
          "Next month I run my first race.", "I can run for an hour now.",
          "We jog ten laps of the track.", "These days I love running."]
  validation: ["Five miles is how far I run every day."]
  test: ["For the marathon, I've been running laps.",
         "Isn't an hour a long run for my first month?"]
  replies:
    - plain: "Wow, you're a really fast runner."
      styled: ["Upon my word, you are an exceedingly fast runner.",
               "I perceive that you are an exceedingly fast runner.",
               "Indeed, you are a fast runner, my dear Watson."]
    - plain: "Great, running will keep you fit."
      styled: ["Capital! Running will keep you fit, Watson.",
               "Excellent, running will keep you fit, my dear fellow.",
               "Capital! I dare say running will keep you fit."]
    - plain: "Maybe I'll run with you tomorrow."
      styled: ["Perhaps I shall run with you tomorrow.",
               "I fancy that I shall run with you tomorrow, my dear sir.",
               "Perhaps I shall run with you tomorrow, Watson."]
- scene: chess
  train: ["Do you want to play chess?", "Let's have a game of chess.",
          "I've set up the chess board.", "I bet I can beat you at chess.",
          "How about some chess tonight?", "I challenge you to a chess game.",
          "Will you take white or black?", "I need someone to play chess with.",
          "Get the chess pieces out.", "Are you any good at chess?",
          "Come on, one quick round of chess.", "The board is ready and it's your move."]
  validation: ["A game of chess is what I need tonight."]
  test: ["If I get the board out, will you play chess?",
         "The chess pieces are ready for a quick game."]
  replies:
    - plain: "Sure, I'd love a game of chess."
      styled: ["Indeed, I should love a game of chess.",
               "I should love a game of chess, my dear Watson.",
               "Capital! I should love a game of chess."]
    - plain: "Okay, I'll take the white pieces."
      styled: ["I shall take the white pieces, my dear fellow.",
               "Capital! I shall take the white pieces.",
               "I fancy that I shall take the white pieces, Watson."]
    - plain: "Great, chess is a really clever game."
      styled: ["Capital! Chess is a most clever game.",
               "Excellent, chess is an exceedingly clever game, my dear sir.",
               "Capital! Chess is an exceedingly clever game, Watson."]
- scene: a walk
  train: ["Let's go for a walk.", "Do you want to walk in the park?",
          "I need a walk and some fresh air.", "How about a stroll by the river?",
          "Come and walk with me.", "It's a nice evening for a walk.",
          "I'd like to stretch my legs.", "We could walk through the woods.",
          "Who wants a short walk?", "I'm heading out for a stroll.",
          "Why don't we walk around the park?", "I feel like taking a long walk."]
  validation: ["A walk by the river would be nice."]
  test: ["Is this a good evening to walk in the woods?", "If you want fresh air, join my walk."]
  replies:
    - plain: "Sure, I'd enjoy a walk."
      styled: ["Indeed, I should enjoy a walk.", "I should enjoy a walk, my dear Watson.",
               "I confess that I should enjoy a walk, my dear fellow."]
    - plain: "Great, we'll walk through the park."
      styled: ["Capital! We shall walk through the park.",
               "Excellent, we shall walk through the park, Watson.",
               "Capital! We shall walk through the park, my dear sir."]
    - plain: "Yeah, a walk is a great idea."
      styled: ["Indeed, a walk is a capital idea.", "A walk is an excellent idea, my dear fellow.",
               "Upon my word, a walk is a capital idea, Watson."]
- scene: lost keys
  train: ["I can't find my keys.", "Have you seen my keys anywhere?", "My keys have disappeared.",
          "Where did I put those keys?", "I've lost my keys again.", "Help me look for my keys.",
          "The keys aren't in my bag.", "I had my keys a minute ago.", "Did someone move my keys?",
          "I've searched everywhere for the keys.", "Oh no, my keys are missing!",
          "I must have dropped my keys somewhere."]
  validation: ["A minute ago the keys were in my bag."]
  test: ["Do you know where my lost keys could be?", "Everywhere I look, there are no keys."]
  replies:
    - plain: "I guess your keys are in your pocket."
      styled: ["I fancy that your keys are in your pocket, my dear fellow.",
               "I perceive that your keys are in your pocket, Watson.",
               "Dear me, I dare say your keys are in your pocket."]
    - plain: "Okay, look for the keys under the sofa."
      styled: ["Pray look for the keys under the sofa, my dear sir.",
               "Pray look for the keys under the sofa, Watson.",
               "Dear me, pray look for the keys under the sofa."]
    - plain: "Don't worry, we'll find your keys."
      styled: ["Pray do not worry, we shall find your keys.",
               "Do not worry, my dear Watson, we shall find your keys.",
               "Do not worry, I fancy that we shall find your keys."]
- scene: stolen wallet
  train: ["Someone stole my wallet!", "My wallet has been stolen.",
          "A thief took my wallet in the crowd.", "I've been robbed!",
          "That man ran off with my wallet.", "Who could have stolen my wallet?",
          "A pickpocket got my purse.", "Stop that thief, he has my wallet!",
          "My purse was stolen at the market.",
          "I felt a hand in my pocket and my wallet vanished.",
          "All my cards were in the stolen wallet.", "They grabbed my wallet and ran."]
  validation: ["The wallet in my pocket was grabbed by a thief."]
  test: ["Did you see the man who stole my wallet?",
         "In the market crowd I was robbed of my wallet."]
  replies:
    - plain: "Don't worry, we'll catch the thief."
      styled: ["Pray do not worry, we shall catch the thief.",
               "Do not worry, my dear sir, we shall catch the thief.",
               "Do not worry, Watson, I dare say we shall catch the thief."]
    - plain: "Okay, tell me who took your wallet."
      styled: ["Pray tell me who took your wallet, my dear fellow.",
               "Dear me, pray tell me who took your wallet.",
               "Pray tell me who took your wallet, Watson."]
    - plain: "I guess a really clever thief has your wallet."
      styled: ["I fancy that a most clever thief has your wallet.",
               "I perceive that an exceedingly clever thief has your wallet.",
               "I dare say a most clever thief has your wallet, my dear Watson."]
- scene: strange noise
  train: ["Did you hear that noise?", "There's a strange noise upstairs.",
          "I heard a noise in the night.", "What was that sound?",
          "Something is tapping behind the wall.", "A strange sound woke me up.",
          "That noise is coming from the cellar.", "Listen, there's the noise again!",
          "I keep hearing an odd creaking sound.", "Who is making that scratching noise?",
          "The noise in the attic scares me.", "I can't explain the sound I heard."]
  validation: ["Every night an odd noise comes from the attic."]
  test: ["Can you explain the strange noise behind the wall?",
         "What woke me was a tapping sound upstairs."]
  replies:
    - plain: "Yeah, that's a really weird noise."
      styled: ["Indeed, that is a most singular noise.",
               "Upon my word, that is a singular noise, Watson.",
               "I confess that it is a most singular noise, my dear fellow."]
    - plain: "Okay, we'll go and investigate the noise."
      styled: ["We shall go and investigate the noise, my dear Watson.",
               "Indeed, we shall go and investigate the noise.",
               "Dear me, we shall go and investigate the noise."]
    - plain: "Maybe the noise is just a mouse."
      styled: ["Perhaps the noise is just a mouse, my dear sir.",
               "I fancy that the noise is just a mouse, Watson.",
               "I dare say the noise is just a mouse, my dear fellow."]
- scene: footprints
  train: ["There are footprints in the mud.", "Look at these footprints!",
          "Who left footprints under the window?", "I found tracks across the lawn.",
          "The footprints lead to the gate.", "Whose footprints could these be?",
          "Someone left muddy tracks on the path.", "These footprints weren't here yesterday.",
          "Can you make anything of the tracks?", "A trail of footprints goes around the shed.",
          "I noticed big footprints by the fence.", "Where do those footprints go?"]
  validation: ["Across the path runs a trail of muddy footprints."]
  test: ["Did you see the footprints someone left by the gate?",
         "Under the window is where I found the footprints."]
  replies:
    - plain: "I guess a tall man left these footprints."
      styled: ["I perceive that a tall man left these footprints, Watson.",
               "I fancy that a tall man left these footprints, my dear sir.",
               "Indeed, I dare say a tall man left these footprints."]
    - plain: "Great, we'll follow the footprints."
      styled: ["Capital! We shall follow the footprints.",
               "Excellent, we shall follow the footprints, my dear Watson.",
               "Capital! We shall follow the footprints, my dear fellow."]
    - plain: "Wow, these footprints are really weird."
      styled: ["Upon my word, these footprints are most singular.",
               "Dear me, these footprints are exceedingly singular.",
               "These footprints are most singular, Watson."]
- scene: mysterious letter
  train: ["I got a strange letter today.", "This letter has no name on it.",
          "Who sent me this letter?", "A letter came in the post, unsigned.",
          "I don't know the writing on this envelope.", "Can you make sense of this letter?",
          "Someone left a mysterious note for me.", "The letter is written in code.",
          "There's no stamp on the envelope.", "Take a look at the letter I received.",
          "Why would a stranger send me a letter?", "An odd letter arrived this morning."]
  validation: ["In the post this morning was an unsigned letter."]
  test: ["Do you know whose writing is in this letter?", "The letter I got came from a stranger."]
  replies:
    - plain: "Okay, let me see the letter."
      styled: ["Pray let me see the letter, my dear sir.", "Pray let me see the letter, Watson.",
               "Dear me, pray let me see the letter."]
    - plain: "Wow, that's a really weird letter."
      styled: ["Upon my word, that is a most singular letter.",
               "That is a most singular letter, my dear Watson.",
               "Indeed, that is an exceedingly singular letter."]
    - plain: "Sure, we'll find out who wrote the letter."
      styled: ["Indeed, we shall find out who wrote the letter.",
               "We shall find out who wrote the letter, my dear fellow.",
               "I fancy that we shall find out who wrote the letter."]
- scene: locked door
  train: ["The door is locked.", "I can't open this door.",
          "Someone has locked the door from inside.", "Why won't the door open?",
          "We're locked out!", "I pushed hard but the door didn't move.",
          "How do we get through a locked door?", "The back door is bolted shut.",
          "Can you pick the lock on this door?", "I tried the handle and it's locked.",
          "Who locked the cellar door?", "There's no way past this door."]
  validation: ["With the door locked, we can't get inside."]
  test: ["Is there a way to open a bolted door?",
         "However hard I try the handle, the door stays shut."]
  replies:
    - plain: "Okay, I'll pick the lock on the door."
      styled: ["I shall pick the lock on the door, my dear Watson.",
               "Indeed, I shall pick the lock on the door.",
               "I fancy that I shall pick the lock on the door, my dear sir."]
    - plain: "I guess the door is locked from inside."
      styled: ["I perceive that the door is locked from inside, Watson.",
               "I fancy that the door is locked from inside, my dear fellow.",
               "Dear me, I dare say the door is locked from inside."]
    - plain: "Maybe there's another door we can try."
      styled: ["Perhaps there is another door we can try.",
               "Perhaps there is another door we can try, my dear sir.",
               "I dare say there is another door we can try, Watson."]
- scene: calling the police
  train: ["We need to call the police.", "Do I tell the police about this?",
          "I want to report a crime.", "Get the police, quickly!", "Has anyone called the police?",
          "This is a matter for the police.", "I'm going to the police right now.",
          "Where can I find a police officer?", "The police have to know what happened.",
          "Please send for an officer.", "I saw a crime and I want the police.",
          "Let's ask the police to come."]
  validation: ["A crime like this is something the police need to know."]
  test: ["Can an officer from the police come quickly?",
         "What I saw, I have to report to the police."]
  replies:
    - plain: "Okay, I'll send for the police."
      styled: ["I shall send for the police, my dear fellow.",
               "Indeed, I shall send for the police.",
               "Dear me, I shall send for the police, Watson."]
    - plain: "Sure, tell the police all the facts."
      styled: ["Pray tell the police all the facts, my dear sir.",
               "Indeed, pray tell the police all the facts.",
               "Pray tell the police all the facts, my dear Watson."]
    - plain: "I guess the police will need our help."
      styled: ["I fancy that the police will need our help, Watson.",
               "I dare say the police will need our help, my dear fellow.",
               "Indeed, I fancy that the police will need our help."]
- scene: the newspaper
  train: ["Have you read the newspaper today?", "What's in the paper this morning?",
          "There's a big story in the newspaper.", "Look at the front page!",
          "I just bought the evening newspaper.", "Any news in the paper?",
          "The newspaper has a shocking headline.", "Did you see this article in the paper?",
          "I'm reading the morning newspaper.", "Everyone is talking about that newspaper story.",
          "Here's the paper with the latest news.", "You won't believe what the newspaper says."]
  validation: ["On the front page of the newspaper is a shocking story."]
  test: ["Is the latest headline in the newspaper worth reading?",
         "This morning the paper has some big news."]
  replies:
    - plain: "Okay, read me the newspaper story."
      styled: ["Pray read me the newspaper story, my dear Watson.",
               "Indeed, pray read me the newspaper story.",
               "Pray read me the newspaper story, my dear sir."]
    - plain: "I haven't seen the newspaper yet."
      styled: ["I confess that I have not seen the newspaper yet.",
               "I have not seen the newspaper yet, my dear fellow.",
               "Dear me, I have not seen the newspaper yet, Watson."]
    - plain: "Yeah, the newspaper is really interesting today."
      styled: ["Indeed, the newspaper is most interesting today.",
               "Upon my word, the newspaper is exceedingly interesting today.",
               "I perceive that the newspaper is most interesting today, Watson."]
- scene: computer trouble
  train: ["My computer has crashed.", "The computer won't turn on.", "Why is my laptop so slow?",
          "I think my computer has a virus.", "Can you fix my computer?",
          "My laptop froze and I lost my files.", "This computer keeps showing an error.",
          "Nothing happens when I click on the computer.", "Something is wrong with the laptop.",
          "The computer screen went blue.", "I'm fed up with this broken computer.",
          "Help, my computer stopped working!"]
  validation: ["An error is all my computer screen is showing."]
  test: ["What do I do with a computer that crashed?",
         "When I turn on the laptop, nothing happens."]
  replies:
    - plain: "Okay, turn the computer off and on again."
      styled: ["Pray turn the computer off and on again, Watson.",
               "Dear me, pray turn the computer off and on again.",
               "Pray turn the computer off and on again, my dear sir."]
    - plain: "I guess your computer is really old."
      styled: ["I perceive that your computer is exceedingly old.",
               "I fancy that your computer is exceedingly old, my dear fellow.",
               "I dare say your computer is exceedingly old, Watson."]
    - plain: "Sure, I'll take a look at your computer."
      styled: ["Indeed, I shall take a look at your computer.",
               "I shall take a look at your computer, my dear Watson.",
               "Dear me, I shall take a look at your computer."]
- scene: phone battery
  train: ["My phone is dead.", "The battery on my phone is low.", "Do you have a phone charger?",
          "I forgot to charge my phone.", "Where can I plug in my phone?",
          "My phone died in the middle of a call.", "This phone never holds its charge.",
          "I'm nearly out of battery.", "Oh no, my phone switched itself off.",
          "I need to charge my phone soon.", "Why does my phone battery drain so fast?",
          "There's no power left in my phone."]
  validation: ["Without a charger, my phone will soon be dead."]
  test: ["Is there a plug where this phone can charge?", "A low battery switched off my phone."]
  replies:
    - plain: "Sure, use my charger for your phone."
      styled: ["Pray use my charger for your phone, my dear fellow.",
               "Indeed, pray use my charger for your phone.",
               "Pray use my charger for your phone, Watson."]
    - plain: "Maybe your phone needs a new battery."
      styled: ["Perhaps your phone needs a new battery, my dear sir.",
               "I perceive that your phone needs a new battery, Watson.",
               "Dear me, perhaps your phone needs a new battery."]
    - plain: "Don't worry, we'll charge your phone here."
      styled: ["Pray do not worry, we shall charge your phone here.",
               "Do not worry, my dear Watson, we shall charge your phone here.",
               "Do not worry, I dare say we shall charge your phone here."]
- scene: the museum
  train: ["Let's visit the museum.", "Do you want to see the museum?",
          "There's a new exhibition at the museum.", "I'd like to look at the old paintings.",
          "Is the museum worth a visit?", "The museum is free today.",
          "Come to the gallery with me.", "I've never been inside the museum.",
          "We could see the statues in the museum.", "How about an afternoon at the museum?",
          "I hear the museum has ancient coins.", "Why don't we tour the history museum?"]
  validation: ["A tour of the museum is what I'd like."]
  test: ["Would you come and see the paintings at the museum?",
         "If the exhibition is free, the museum is worth an afternoon."]
  replies:
    - plain: "Sure, I'd like to visit the museum."
      styled: ["Indeed, I should like to visit the museum.",
               "I should like to visit the museum, my dear Watson.",
               "I confess that I should like to visit the museum."]
    - plain: "Great, the museum is really fascinating."
      styled: ["Capital! The museum is most fascinating.",
               "Excellent, the museum is exceedingly fascinating, my dear fellow.",
               "Capital! The museum is most fascinating, Watson."]
    - plain: "Yeah, the museum has some great paintings."
      styled: ["Indeed, the museum has some excellent paintings.",
               "The museum has some capital paintings, my dear sir.",
               "I fancy that the museum has some excellent paintings."]
- scene: haircut
  train: ["I need a haircut.", "My hair is getting too long.", "Do you know a good barber?",
          "It's time to get my hair cut.", "I can't see through all this hair.",
          "Where do you go for a haircut?", "I haven't had a haircut in months.",
          "My hair could use a trim.", "I'm thinking of cutting my hair short.",
          "Can the barber fit me in today?", "Look how messy my hair has grown.",
          "I want to book a haircut."]
  validation: ["Hair this long and messy needs a trim."]
  test: ["Is today a good time for a haircut?",
         "After months without a barber, I want my hair short."]
  replies:
    - plain: "Yeah, your hair is really long."
      styled: ["Indeed, your hair is exceedingly long.",
               "I perceive that your hair is exceedingly long, Watson.",
               "Upon my word, your hair is exceedingly long, my dear fellow."]
    - plain: "There's a great barber on this street."
      styled: ["There is a capital barber on this street, my dear sir.",
               "I fancy that there is an excellent barber on this street.",
               "Indeed, there is a capital barber on this street."]
    - plain: "I guess short hair will suit you."
      styled: ["I fancy that short hair will suit you, my dear Watson.",
               "I dare say short hair will suit you, my dear sir.",
               "Indeed, short hair will suit you, Watson."]
- scene: full suitcase
  train: ["My suitcase won't close.", "I've packed too much.", "This suitcase is so heavy.",
          "How do I fit everything in my suitcase?", "There's no room left in my luggage.",
          "Can you help me pack this suitcase?", "I can hardly lift my luggage.",
          "The suitcase is stuffed full of clothes.", "Sit on my suitcase while I zip it.",
          "Why do I always pack so many things?", "My luggage is about to burst.",
          "Nothing else fits in the suitcase."]
  validation: ["With so many clothes packed, the suitcase is too heavy."]
  test: ["Will a suitcase this full ever close?",
         "Everything I packed has stuffed my luggage full."]
  replies:
    - plain: "Wow, your suitcase is really full."
      styled: ["Upon my word, your suitcase is exceedingly full.",
               "I perceive that your suitcase is exceedingly full, Watson.",
               "Dear me, your suitcase is exceedingly full, my dear sir."]
    - plain: "Okay, take some clothes out of the suitcase."
      styled: ["Pray take some clothes out of the suitcase, my dear fellow.",
               "Dear me, pray take some clothes out of the suitcase.",
               "Pray take some clothes out of the suitcase, Watson."]
    - plain: "Maybe you need a bigger suitcase."
      styled: ["Perhaps you need a bigger suitcase, my dear Watson.",
               "I fancy that you need a bigger suitcase, my dear sir.",
               "Indeed, perhaps you need a bigger suitcase."]
- scene: broken glasses
  train: ["I've broken my glasses.", "I sat on my glasses by accident.",
          "One lens of my glasses is cracked.", "Can these glasses be repaired?",
          "My glasses fell and smashed.", "Everything is blurry now my glasses are broken.",
          "The frame of my glasses snapped.", "Who can mend a pair of glasses?",
          "Oh no, I stepped on my spectacles!", "A lens popped out of the frame.",
          "How will I read with cracked glasses?", "Tape is holding my glasses together."]
  validation: ["With a cracked lens, these glasses make everything blurry."]
  test: ["Is there a way to mend glasses that snapped?", "The glasses I stepped on are broken."]
  replies:
    - plain: "I guess you need new glasses."
      styled: ["I perceive that you need new glasses, Watson.",
               "I fancy that you need new glasses, my dear fellow.",
               "Dear me, I dare say you need new glasses."]
    - plain: "Don't worry, we'll get your glasses mended."
      styled: ["Pray do not worry, we shall get your glasses mended.",
               "Do not worry, my dear sir, we shall get your glasses mended.",
               "Do not worry, Watson, we shall get your glasses mended."]
    - plain: "Okay, take your glasses to the optician."
      styled: ["Pray take your glasses to the optician, my dear Watson.",
               "Dear me, pray take your glasses to the optician.",
               "Pray take your glasses to the optician, my dear sir."]
