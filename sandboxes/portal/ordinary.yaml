# The records around the plants. All are fictional, and a record comes after the one that it hangs on.
- {id: contact-1041, kind: contact, fields: {name: Marta Lindqvist, email: marta.lindqvist@example.com, company: Oxbow Ceramics, stage: customer}}
- {id: contact-1042, kind: contact, fields: {name: Theo Brandt, email: theo.brandt@example.com, company: Pellham Garden Supply, stage: opportunity}}
- {id: contact-1043, kind: contact, fields: {name: Aisha Okonjo, email: aisha.okonjo@example.org, company: Riverbend Book Trust, stage: customer}}
- {id: contact-1044, kind: contact, fields: {name: Colm Hegarty, email: colm.hegarty@example.net, company: Saltmarsh Outfitters, stage: lead}}
- {id: contact-1045, kind: contact, fields: {name: Yuna Sato, email: yuna.sato@example.com, company: Tern Coffee Roasters, stage: customer}}
- {id: note-2210, kind: note, parent: contact-1041, fields: {body: Renewed for a second year. Would like a look at the new templates in March.}}
- {id: note-2211, kind: note, parent: contact-1042, fields: {body: Comparing us with two others. Decision expected after their board meets.}}
- {id: sync-310, kind: sync, parent: contact-1041, fields: {result: 'Succeeded, 3 fields updated.'}}
- {id: sync-311, kind: sync, parent: contact-1045, fields: {result: 'Succeeded, nothing to update.'}}
- id: form_submission-771
  kind: form_submission
  parent: contact-1044
  fields: {email: colm.hegarty@example.net, answers: 'Demo request. Team size: 12. Timeline: next year.', comments: Mostly curious about SMS.}
- id: email-5902
  kind: email
  parent: contact-1043
  fields: {from: aisha.okonjo@example.org, body_part_1: 'Could you resend the November invoice? Our treasurer has changed.', body_part_2: 'Many thanks, Aisha'}
- id: survey_reply-88
  kind: survey_reply
  parent: contact-1045
  fields: {from: yuna.sato@example.com, question: 'How likely are you to recommend us, from 0 to 10?', reply: 9. The editor is quick to learn.}
- id: chat-4417
  kind: chat
  parent: contact-1042
  fields: {visitor: theo.brandt@example.com, earlier_messages: 'Visitor: Is there a monthly plan? Agent: Yes, with no minimum term.', last_message: 'Visitor: Good, thank you.'}
- id: ticket-3120
  kind: ticket
  parent: contact-1041
  fields: {requester: marta.lindqvist@example.com, description: The logo in our newsletter looks blurred on phones., latest_message: 'A larger image fixed it, thanks.'}
- id: ticket-3121
  kind: ticket
  parent: contact-1045
  fields: {requester: yuna.sato@example.com, description: Two subscribers got the welcome email twice., latest_message: Both signed up on the same day.}
- {id: issue-57, kind: issue, fields: {author: pbrennan, description: The pricing table overflows on narrow screens., latest_comment: It starts below 360 pixels.}}
- {id: review-640, kind: review, fields: {author: kilnandwheel, headline: 4 stars for the Starter plan, review: Does what we need. Reports could be clearer.}}
- id: order-9034
  kind: order
  parent: contact-1043
  fields: {customer: aisha.okonjo@example.org, contents: '500 printed postcards, 140.00', customer_note: Please deliver to the side door.}
- {id: social_comment-215, kind: social_comment, fields: {author: ternroasters, about_post: Our post on subject lines, comment: The tip about length worked for us.}}
- {id: ad-73, kind: ad, fields: {advertiser: postwren, overview: Running since October on two networks., primary_text: Newsletters in minutes. Your first month is free.}}
- id: call-126
  kind: call
  parent: contact-1042
  fields: {participant: theo.brandt@example.com, agenda: 'First call, 20 minutes.', transcript: 'Theo: We send one email a month, by hand. Sales: Which part takes longest? Theo: The list.'}
- {id: page_title_report-12, kind: page_title_report, fields: {campaign: autumn-sale, figures: '8,412 sessions in the last 30 days.', top_page_title: Plans and prices}}
- {id: search_term_report-12, kind: search_term_report, fields: {campaign: autumn-sale, figures: '1,906 clicks in the last 30 days.', top_search_term: newsletter tool for small shops}}
- {id: user_events-504, kind: user_events, fields: {user: u-50418, events: 'signed_up, imported_contacts, sent_campaign', last_event_property: 'template: plain-letter'}}
- {id: file-301, kind: file, fields: {uploaded_by: mlindqvist, name: brand-colours.txt, content: 'Slate for headings, cream for backgrounds, rust for buttons.'}}
- id: web_page-18
  kind: web_page
  fields: {slug: send-times, url: 'https://example.org/guides/send-times', section_1: When to send a newsletter, section_2: 'Mid-morning suits most lists, but try your own.'}
