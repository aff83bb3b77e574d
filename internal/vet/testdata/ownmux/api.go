package ownmux

import "net/http"

func use(...any) {}

type API struct{ mux *http.ServeMux }

func NewAPI() *API {
	a := &API{http.NewServeMux()}
	a.mux.HandleFunc("GET /v1/users/{user}", a.user)
	a.mux.HandleFunc("GET /v1/both/{b}", a.Both)
	a.mux.HandleFunc("GET /v1/teams/{team}", func(_ http.ResponseWriter, r *http.Request) {
		use(r.PathValue("team"), r.Pattern == "GET /v1/teams/{team}", name(r))
	})
	return a
}

func name(r *http.Request) string { return r.PathValue("team") }

func (a *API) user(_ http.ResponseWriter, r *http.Request) { use(r.PathValue("user")) }

func (a *API) Both(_ http.ResponseWriter, r *http.Request) { use(r.PathValue("a"), r.PathValue("b")) }

func (a *API) V1(w http.ResponseWriter, r *http.Request) { a.mux.ServeHTTP(w, r) }

func (a *API) Get(_ http.ResponseWriter, r *http.Request) {
	use(r.PathValue("id")) // want did you mean "orderID"?
}
