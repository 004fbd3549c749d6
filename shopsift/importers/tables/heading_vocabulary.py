"""The words of which headings are made, by what they mean.

Case and diacritics do not count. A `*` stands for a short ending, and a `_` for a space that may be
left out. Each entry has English, Estonian and Russian first, and then other languages of Europe.
"""

MEANINGS = {
    # These words say what a column holds.
    "price": """price* hind hinna* hindu цен* ціна ціни cena* ceny cenu kaina* kainos hinta* preis*
        pris* prijs prix precio* prezzo preco pret fiyat* cijena tarif hindad* hinnoi*""",
    "worth": "стоимост* вартість maksumus*",
    "name": """name* naming nimi nime* наименован* назван* имя номенклатур* назва найменуван*
        nosaukum* pavadinim* nimike bezeichnung* nazwa nazwy nazev nazov naziv namn navn naam nom
        nombre nome designation denumire megnevezes benamning""",
    "title": "title* pealkir* заголовок otsikko titel tytul titre titulo titolo",
    "product": """product* item* goods toode toote* kaup kauba* kaubad tooted товар* продук* prece*
        preču preke* prekiu tuote* tuotteen produkt* ware* towar* zbozi vyrob* tovar* vara vare*
        varu produit* prodotto produto produs* termek""",
    "article": """article* art artik* артикул* арт artykul* articulo articolo artikel artikkel
        artikli""",
    "sku": "sku* ugs",
    "code": """code* kood* код* kods koda kodas koodi kod kodu codigo codice cod reference ref
        referenz referencia viitenumber indeks symbol cikkszam""",
    "number": "number nr no num № номер* numurs numeris numero nro nummer* numer cislo",
    "barcode": """gtin* ean* upc isbn barcode* bar_code triipkood* ribakood* vöötkood* штрих* шк
        баркод* svītrkod* svītru brūkšnin* barkod* viivakoodi strichcode kreskowy carovy ciarovy
        streckkod barres barras""",
    "part": "mpn part pn partnumber oem партномер",
    "brand": """brand* manufacturer* mfr mfg vendor* producer make maker kaubamär* tootja* бренд*
        производител* торговая_марка марка изготовител* виробник* ražotāj* zīmol* gamintoj*
        prekės_ženklas valmistaja* merkki marke* hersteller* producent* marka vyrobce vyrobca znacka
        tillverkare varumärke merk marque marca fabricant*""",
    "description": """description* desc descr body kirjeldus* описан* опис aprakst* aprašym* kuvaus
        beschreibung* opis popis beskrivning beskrivelse omschrijving descripcion descrizione""",
    "category": "categor* cat breadcrumb* kategoor* категор* раздел* рубрик* kategor* osasto",
    "group": "group* grupp grupi rühm* групп* grupa grupe ryhmä gruppe skupina",
    "type": "type tüüp liik тип вид tips tipas tyyppi typ tipo",
    "stock": """stock* instock inventory availab* availability avail on_hand saadav* ladu lao laos
        laoseis* jääk saldo налич* остат* склад* наявн* залиш* pieejam* noliktav* atlikum* likut*
        sandėl* saatavuus varasto* verfügbar* lager* bestand vorrätig dostępn* magazyn* stan sklad*
        dostupn* voorraad disponib* disponibilidad""",
    "link": "url* link* href aadress* viide ссылк* адрес посилання saite nuoroda odkaz enlace lien",
    "image": """image* img* picture* pic pics photo* thumbnail pilt pildi* foto* изображен* картинк*
        фото* фотографи* зображен* attēl* bilde nuotrauk* paveiksl* kuva* bild* zdjęci* obraz*
        afbeelding""",
    "currency": """currency* valuuta* vääring валют* valūta* valiuta valuutta währung walut* měna
        devise""",
    "condition": "condition seisukord состояние stāvoklis būklė kunto zustand",
    "date": "date* kuupäev* дата datum*",
    # These words say which price it is.
    "vat": """vat tax taxes gst km käibemaks* ндс пдв налог* pvn pvm alv mwst ust mehrwertsteuer dph
        moms mva btw tva iva afa ddv pdv""",
    "with": """with incl inc including included inclusive koos sis ga с со вкл включая учетом з ar
        su mit inkl z s vč včetně med con cu sisaldab sisaldavad том числе include includes""",
    "without": """without excl exc ex excluding excluded exclusive ilma ta без bez be ohne exkl zzgl
        veroton utan uten ekskl sin senza sans fara ei_sisalda не_включа* not_incl not_included
        nicht_enthalten exclude excludes ilman""",
    "gross": "gross bruto* brutto* брутто käibemaksuga maksuga maksudega verollinen ttc",
    "net": "net nett neto* netto* нетто käibemaksuta maksuta maksudeta ht",
    "retail": """retail* consumer selling sell sales final calculated jae jaemüü* müügi* müük leti
        lõpp розн* розничн* продаж* роздріб* mazumtirdzniecīb* pārdošan* mažmenin* pardavim* myynti
        vähittäis* kuluttaja verkauf* vk endkunden laden detal* detaliczn* sprzedaż* maloobchod*
        prodejní moc försäljnings verkoop vente venta vendita pvp""",
    "wholesale": """wholesale* trade dealer* reseller distributor b2b bulk partner* hulgi* hulgimüü*
        edasimüüja* опт оптов* мелкоопт* крупноопт* дилер* партнер* гурт* vairum* vairumtirdzniecīb*
        didmenin* tukku* großhandel* händler* hurt* velkoobchod* voc grossist*""",
    "sale": """sale special promo* promotional discounted reduced campaign soodus kampaania*
        eripakkumi* pakkumis* акци* акционн* спец промо распродаж* со_скидкой akcij* akcin* tarjous
        ale angebot* aktion* sonder promocyjn* promocj* akční zlevněná rea kampanj tilbud* oferta
        rebajado scontato продажной""",
    "regular": """regular list old original compare* was previous before normal standard base full
        strikethrough tava vana täis endine baas стар* обычн* базов* прежн* до_скидки без_скидки
        звичайн* vecā parastā sena įprast* normaali* alter regulär* listen streich stara regularn*
        katalogow* podstawow* původní běžná ordinarie régulier listino initial market""",
    "recommended": """rrp msrp srp recommended suggested soovitus* ррц мрц рекоменд* рекомендованн*
        рекомендуем* ieteicam* rekomenduojam* ovh suositus* uvp empfohlen* sugerowan* doporučen*
        mrp empfehlung unverbindlich*""",
    "member": """member* loyalty club card kliendi* kliendikaar* püsikliendi* kaardiga карт* клубн*
        lojal* kortel* jäsen kanta_asiakas klubow*""",
    "discount": """discount* saving* allahindlus* soodustus* скидк* знижк* atlaid* nuolaid* alennus*
        rabat* slev* remise descuento sconto""",
    "minor": "cents cent minor pence sentides senti копейк* коп",
    "piece": "each ea piece* pc pcs tk tükk tüki* шт штук* gab vnt kpl stk stück szt sztuk* ks kus",
    "unit": """unit units uom ühik* ед единиц* изм vienīb* vienet* yksikkö einzel einheit
        jednostkow* jednotk* unitaire unitario""",
    "start": """start* from begin* algus* alates algab от начал* ab von od nuo sākum* pradžia alkaa
        alkaen début beginnt alguse""",
    "end": """end ends to until till through expir* lõppeb kuni до окончан* конец bis ende endet do
        fin lõpu up_to līdz beigas iki pabaiga päättyy asti saakka""",
    "period": "effective period validity periood kehtivus* период срок* zeitraum gültigkeit",
    "valid": """valid active enabled kehtib aktiivne действует действител* активна активно gültig
        aktiv voimassa derīg* spēkā galioja""",
    "rate": "% rate percent* pct määr protsent ставка процент* likme tarifas satz stawka sazba",
    # An amount with one of these words is never an offer's price.
    "purchase": """cost costs purchase* buy buying supplier* supply sisseost* ost ostu oma tarnija*
        закуп* закупочн* себестоимост* вход* приход* поставщик* iepirkum* pašizmaksa pirkim*
        savikaina osto hankinta einkauf* ek zakup* nákup* inköp* inkoop achat compra acquisto""",
    "delivery": """deliver* shipping shipment postage freight transport* transpordi* tarne* saate
        kohaletoim* доставк* piegād* pristatym* toimitus* versand* liefer* dostaw* wysyłk* doprav*
        poštovné frakt* livraison envio""",
    "deposit": "deposit pant pandi* tagatis* залог* depozīt* užstat* pantti pfand kaucj* záloh*",
    "measure": """kg kilo* g gr l ltr litre liter liitri* ml m2 кг г л литр* м2 grund võrdlus*
        vertailu jämför* měrná""",
    "quantity": """quantit* cantidad qty count kogus* arv колич* количеств* кол_во кол кількість
        daudzum* skaits kiek* menge anzahl ilość množství počet antal""",
    "size": """weight mass grams length width height depth volume kaal* pikkus laius kõrgus maht вес
        масса длина ширина высота объем svars svoris paino gewicht länge breite höhe waga hmotnost
        vikt poids peso""",
    "total": """total* sum subtotal kokku summa* сумма итого всего kopā viso suma yhteensä summe
        gesamt* razem wartość celkem""",
    "pack": """pack package box case carton pallet pakend* pakk paki kast* упак* упаковк* уп коробк*
        pakile""",
    # These words show that a column is about something else.
    "other": """id ids meta seo alt file* position key slug handle parent related upsell* source
        margin markup profit fee surcharge monthly month instalment* installment* credit leasing
        change* difference diff min max minimum maximum lowest average avg rating review* comment*
        note* class level policy tracker attribute option* warranty video tag tags country phone
        email juurdehindlus* kate marginaal kuumakse järelmaks* hinnang* hinnakiri märkus* garantii
        riik наценк* маржа мин макс кредит* рассрочк* оценк* рейтинг примечан* комментар* гаранти*
        страна телефон прайс*""",
    "party": "customer client contact user shop store seller pood poe магазин* клиент*",
    "language": "en eng english et est eesti ru rus рус lv lt fi de pl cs cz sk ua uk fr es it sv",
    "neutral": """the of in on per for at or and за в на по для par uz pro je attr attrs attributes
        param params data fields properties info details offer offers variant value amount text html
        src main primary short long current our your page web website online path google shopping
        status kehtiv täielik pikk lühi keeles meie uus new текущ* нов* полн* кратк* основн* сайт*
        kurz montant dem an de du la le del el действия kohta eest teie di actual is has наша unser
        veebi интернет""",
}
