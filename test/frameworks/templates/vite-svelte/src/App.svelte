<h1>App</h1>
