from pages._ui.explorer import explore

explore("cluster")
