package search

import (
	"strings"
	"sync"
)

// isFrench reports whether a query is in French. Only then are words such as "comment" and
// "son" fillers, and is "tableau" a table.
func isFrench(text string, words []*word) bool {
	french, english := 0, 0
	if strings.ContainsAny(text, "àâçèéêëîïôùûÉÀ\u0301\u0300") {
		french++
	}
	for _, w := range words {
		switch _, translated := glossary()[w.folded]; {
		case englishFillers()[w.folded]:
			if len(w.folded) > 2 || w.folded == "to" || w.folded == "of" { // a, d, me and on are French too
				english++
			}
		case (translated || frenchFillers()[w.folded]) && !alsoEnglish()[w.folded]:
			french++
		}
	}
	return french > english && french*10 >= len(words)
}

// frenchFillers are without accents, like every list here.
var frenchFillers = setOf(`
	le la les l un une des du de au aux ce cet cette ces mon ma mes ton ta tes son sa ses notre nos votre vos leur leurs
	je j tu il elle nous vous ils elles moi toi lui se c n qu y en ca cela ceci
	suis es est sommes etes sont etre ai avons avez ont avoir veux voudrais peux peut pouvez dois doit faut faire fais fait
	qui que quoi quel quelle quels quelles dont ou quand comment pourquoi
	et mais donc car si ne pas plus puis ensuite aussi tres tout tous toute toutes
	dans sur sous avec sans pour par vers chez entre depuis avant apres besoin aide aidez stp svp`)

var alsoEnglish = setOf(`
	c n j l y en es ai ma ta sa se ca ce car son ton comment plus pour par sans dont aide
	tableau tableaux lire cle revue resume charge trace tester analyser planifier former client carte courriel
	compiler installer gerer lancer auditer documenter filter scanner commenter presenter resumer pile cote lent`)

// englishFor returns the English words for a French one, or nothing.
func englishFor(folded string, french bool) string {
	if !french && alsoEnglish()[folded] {
		return ""
	}
	// The glossary has infinitives and singulars. A task is as often an order: corrige, corrigez.
	for _, ending := range [][2]string{{"", ""}, {"s", ""}, {"x", ""}, {"e", "er"}, {"ez", "er"}, {"es", "er"}, {"ee", "er"}, {"ees", "er"}} {
		if root, ok := strings.CutSuffix(folded, ending[0]); ok && glossary()[root+ending[1]] != "" {
			return glossary()[root+ending[1]]
		}
		if !french {
			break
		}
	}
	return ""
}

// glossary holds the French words of everyday tasks whose stem is not the English one's.
// Nearly all skills are written in English.
var glossary = sync.OnceValue(func() map[string]string {
	meanings := map[string]string{}
	for entry := range strings.SplitSeq(glossaryText, ";") {
		french, english, _ := strings.Cut(entry, ":")
		for w := range strings.FieldsSeq(french) {
			meanings[w] = strings.TrimSpace(english)
		}
	}
	return meanings
})

const glossaryText = `
	ajouter: add; ameliorer amelioration: improve; analyser: analyze analysis; auditer: audit; automatiser automatisation: automate;
	chercher rechercher: search; recherche: search research; trouver: find; comparer: compare; compiler: compile build;
	concevoir conception concois: design; configurer: configure; construire construis: build; convertir convertis: convert;
	corriger correctif reparer resoudre resous: fix; creer: create; deboguer debogage debugger depanner: debug;
	decouper diviser: split; deployer deploie deploiement: deploy; developper developpement: develop; diagnostiquer: diagnose;
	documenter: document; ecrire ecris ecrivez rediger redaction: write; enqueter: investigate; entrainer entrainement: train;
	envoyer envoie: send; evaluer: evaluate; executer lancer: run; expliquer: explain; comprendre: understand; exporter: export;
	extraire extrais: extract; fusionner: merge; generer: generate; gerer gestion: manage; implementer: implement; importer: import;
	installer: install; lire lis lecture: read; mesurer: measure; migrer: migrate; modifier editer: edit; nettoyer nettoie: clean;
	optimiser optimisation: optimize; accelerer: speed; planifier planification: plan; prevoir prevision: forecast; publier: publish;
	refactoriser refactorer remanier refonte: refactor; relire relis relecture revue reviser revoir examiner: review;
	remplir remplis: fill; resumer: summarize summary; sauvegarder sauvegarde: backup; securiser securite: security; simplifier: simplify;
	supprimer: delete remove; surveiller surveillance supervision: monitor; telecharger: download; tester: test;
	traduire traduis traduction: translate; trier: sort; valider: validate; verifier: verify check; visualiser visualisation: visualization;
	accessibilite: accessibility; apprentissage: learning; authentification: authentication; besoin exigence: requirement;
	bibliotheque: library; bogue: bug; branche: branch; carte: map; chiffrement chiffrer: encryption; classeur tableur: spreadsheet;
	client: customer; comptabilite: accounting; competence: skill; conformite: compliance; conteneur: container; contenu: content;
	contrat: contract; courriel: email; couverture: coverage; cout: cost; dependance: dependency; depot: repository;
	diagramme: diagram; diapositive diaporama: slide presentation; donnees donnee: data; dossier repertoire: folder; echec echouer: fail;
	equipe: team; erreur: error; essai: test; facture facturation: invoice; faille vulnerabilite: vulnerability; feuille: sheet;
	fichier: file; fonction: function; fonctionnalite: feature; formulaire: form; fuite: leak; graphe: graph; graphique: chart;
	idee: idea; journal journaux: log; juridique: legal; langage langue: language; lent lente lenteur: slow; logiciel: software;
	maquette: mockup; marque: brand; memoire: memory; meteo: weather; modele: model template; navigateur: browser; nuage: cloud;
	outil: tool; paiement: payment; panne: outage failure; paquet: package; plantage planter: crash; prix: price; probleme: problem;
	produit: product; projet: project; qualite: quality; rapport: report; reseau: network; requete: query request; reunion: meeting;
	risque: risk; serveur: server; statistique: statistics; strategie: strategy; tableau: table; tache: task; texte: text;
	unitaire: unit; utilisateur: user; vente: sales; voix: voice`
