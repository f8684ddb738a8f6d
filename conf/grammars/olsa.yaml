# The German Oldenburg sentence test: "Peter kauft fünf grüne Autos". The numbers are phonemes per word.
slots:
  - name: name
    keyword: true
    words: {britta: 5, doris: 5, kerstin: 7, nina: 4, peter: 4, stefan: 6, tanja: 5, thomas: 5, ulrich: 5, wolfgang: 7}
  - name: verb
    keyword: true
    words: {bekommt: 6, gewann: 5, gibt: 4, hat: 3, kauft: 4, malt: 4, nahm: 3, schenkt: 5, sieht: 3, verleiht: 6}
  - name: number
    keyword: true
    words: {zwei: 3, drei: 3, vier: 3, fünf: 4, sieben: 5, acht: 3, neun: 3, elf: 3, zwölf: 5, achtzehn: 6}
  - name: adjective
    keyword: true
    words: {alte: 4, große: 5, grüne: 5, kleine: 5, nasse: 4, rote: 4, schöne: 4, schwere: 5, teure: 4, weiße: 4}
  - name: object
    keyword: true
    words: {autos: 4, bilder: 5, blumen: 6, dosen: 5, messer: 4, ringe: 4, schuhe: 3, sessel: 5, steine: 5, tassen: 5}
